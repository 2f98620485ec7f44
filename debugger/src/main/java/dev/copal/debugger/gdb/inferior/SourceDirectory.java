package dev.copal.debugger.gdb.inferior;

import dev.copal.program.sources.DiskSource;
import dev.copal.program.sources.Sources;
import dev.copal.trace.store.KeptSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Makes gdb show the trace's source files where the disk's are gone or have changed. gdb can be
 * redirected only by the start of a path, and may join a compiler's directory to a name such as
 * {@code ../x.c}. So the kept files are laid out in a copy of the tree, and whole top-level
 * directories are redirected to it. While the disk agrees nothing is, and an editor gets real
 * paths.
 */
public final class SourceDirectory {
  /** An absolute path with no control character, whose first name is safe in a script. */
  private static final Pattern PLAIN = Pattern.compile("(/[\\w.+@-]+)(/\\P{Cntrl}*)?");

  private SourceDirectory() {}

  /** Fills a directory that does not exist yet, if need be, and returns the commands for gdb. */
  public static String fill(List<KeptSource> sources, Path directory, Consumer<String> complaints) {
    Set<String> redirected = new TreeSet<>();
    for (KeptSource source : sources) {
      if (source.match() == KeptSource.Match.DIFFERS) {
        complaints.accept(
            printable(source)
                + " had changed since the program was built, so its lines may be wrong");
      }
      if (Sources.isOnDisk(source)) {
        continue;
      }
      Matcher path = PLAIN.matcher(source.file());
      if (path.matches() && placeOf(source.file(), directory) != null) {
        redirected.add(path.group(1));
      } else {
        complaints.accept(cannotShow(source));
      }
    }
    if (redirected.isEmpty()) {
      return "";
    }
    sources.forEach(source -> copy(source, directory, complaints));
    // The first rule that fits is used, and the copy may itself lie in a redirected directory.
    StringBuilder script = new StringBuilder(rule(directory.toString(), directory.toString()));
    redirected.forEach(top -> script.append(rule(top, directory + top)));
    return script.toString();
  }

  private static void copy(KeptSource source, Path directory, Consumer<String> complaints) {
    Path file = placeOf(source.file(), directory);
    if (file == null || !DiskSource.isNamedLikeSource(source.file())) {
      return;
    }
    try {
      Files.createDirectories(Objects.requireNonNull(file.getParent()));
      Files.write(file, source.text().toArray(), StandardOpenOption.CREATE_NEW);
      // Else gdb warns that it is more recent than the executable.
      Files.setLastModifiedTime(file, FileTime.fromMillis(0));
      Path compiledIn = placeOf(source.directory(), directory);
      if (compiledIn != null) {
        Files.createDirectories(compiledIn);
      }
    } catch (IOException _) {
      complaints.accept(cannotShow(source));
    }
  }

  /** Where a path of the trace goes in the copy. Null unless that is sure to be inside it. */
  private static @Nullable Path placeOf(String path, Path directory) {
    try {
      Path given = Path.of(path);
      return PLAIN.matcher(path).matches() && given.equals(given.normalize())
          ? directory.resolve(given.subpath(0, given.getNameCount()))
          : null;
    } catch (InvalidPathException _) {
      return null;
    }
  }

  private static String rule(String from, String to) {
    return "set substitute-path \"" + from + "\" \"" + to + "\"\n";
  }

  private static String cannotShow(KeptSource source) {
    return "gdb cannot be given the trace's copy of "
        + printable(source)
        + ", which differs from the disk's";
  }

  private static String printable(KeptSource source) {
    return source.file().replaceAll("\\p{Cc}", "?");
  }
}
