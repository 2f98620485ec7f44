package dev.copal.program.lines;

import dev.copal.base.Lazy;
import dev.copal.base.NearNames;
import dev.copal.index.Recording;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.program.names.OwnCode;
import dev.copal.program.names.Symbols;
import dev.copal.symbols.dwarf.LineRow;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The source files that have code in a recording, by the paths that every view gives. Thread-safe.
 */
public final class SourcePaths {
  private static final int MOST_CANDIDATES = 8;

  private final Recording recording;
  private final Symbols symbols;
  private final Map<String, NavigableSet<Integer>> linesByFile = new ConcurrentHashMap<>();
  private final Supplier<SortedSet<String>> ofProgram = new Lazy<>(() -> read(false));
  private final Supplier<SortedSet<String>> ofRuntime = new Lazy<>(() -> read(true));

  public SourcePaths(Recording recording, Symbols symbols) {
    this.recording = recording;
    this.symbols = symbols;
  }

  /**
   * The path that is a name, or ends in it after a slash. The program's files come before libc's.
   *
   * @throws IllegalArgumentException with candidates, if there is none or more than one
   */
  public String named(String name) {
    return match(ofProgram.get(), name)
        .or(() -> match(ofRuntime.get(), name))
        .orElseThrow(() -> unknown(name, ofProgram.get()));
  }

  static Optional<String> match(SortedSet<String> paths, String name) {
    if (paths.contains(name)) {
      return Optional.of(name);
    }
    String tail = "/" + name.replaceFirst("^\\./", "");
    List<String> found = paths.stream().filter(path -> ("/" + path).endsWith(tail)).toList();
    if (found.size() > 1) {
      throw new IllegalArgumentException("'" + name + "' is ambiguous: " + listed(found));
    }
    return found.stream().findFirst();
  }

  static IllegalArgumentException unknown(String name, SortedSet<String> paths) {
    List<String> near =
        new NearNames(baseName(name)).among(paths.stream().map(SourcePaths::baseName));
    List<String> meant =
        near.stream()
            .flatMap(each -> paths.stream().filter(path -> baseName(path).equals(each)))
            .toList();
    String hint =
        paths.isEmpty()
            ? "; the program has no debug information"
            : meant.isEmpty() ? "" : "; did you mean " + listed(meant) + "?";
    return new IllegalArgumentException(
        "no source file named '" + name + "' has code in the trace" + hint);
  }

  private static String baseName(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  private static String listed(List<String> paths) {
    int more = paths.size() - MOST_CANDIDATES;
    return more > 0
        ? String.join(", ", paths.subList(0, MOST_CANDIDATES)) + " and " + more + " more"
        : String.join(", ", paths);
  }

  private SortedSet<String> read(boolean runtime) {
    Set<String> paths = new HashSet<>();
    forEachLine(runtime, row -> paths.add(row.file()));
    return new TreeSet<>(paths);
  }

  private void forEachLine(boolean runtime, Consumer<LineRow> action) {
    recording.spaces().modules().stream()
        .filter(LoadedModule::executable)
        .map(LoadedModule::object)
        .distinct()
        .filter(object -> OwnCode.isRuntime(Symbols.moduleName(object)) == runtime)
        .forEach(object -> symbols.file(object).forEachLine(action));
  }

  /** The path that ends in the most of a path from another machine or directory. */
  public Optional<String> nearest(String path) {
    for (String tail = path; ; tail = tail.substring(tail.indexOf('/') + 1)) {
      Optional<String> found = match(ofProgram.get(), tail);
      if (found.isPresent() || !tail.contains("/")) {
        return found;
      }
    }
  }

  /** The first line of one of the program's files, from a line on, that has code. */
  public OptionalInt lineWithCode(String file, int from) {
    Integer line =
        linesByFile
            .computeIfAbsent(
                file,
                _ -> {
                  NavigableSet<Integer> lines = new TreeSet<>();
                  forEachLine(
                      false,
                      row -> {
                        if (row.file().equals(file)) {
                          lines.add(row.line());
                        }
                      });
                  return lines;
                })
            .ceiling(from);
    return line == null ? OptionalInt.empty() : OptionalInt.of(line);
  }
}
