package dev.copal.program.names;

import dev.copal.base.NearNames;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.elf.GotSlot;
import dev.copal.symbols.elf.Symbol;
import dev.copal.symbols.types.StaticVariable;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.Register;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds a symbol or a module by name in the programs that one process ran, or that any did. */
public final class NameSearch {
  private static final int MOST_CANDIDATES = 8;

  /** A program with its modules, which are in the loader's order: the executable first. */
  public record Linked(ProcessImage image, List<LoadedModule> modules) {}

  public record Match(Symbol symbol, LoadedModule module, Linked program) {
    boolean isInExecutable() {
      return module.equals(program.modules().getFirst());
    }

    boolean isPrivateToLibrary() {
      return !symbol.global() && !isInExecutable();
    }
  }

  private final Recording recording;
  private final Symbols symbols;
  private final OptionalInt pid;

  /** The latest first. */
  private final List<Linked> programs = new ArrayList<>();

  public NameSearch(Recording recording, Symbols symbols, OptionalInt pid) {
    this.recording = recording;
    this.symbols = symbols;
    this.pid = pid;
    for (ProcessImage image : recording.processes().all().reversed()) {
      if (image.pid() == pid.orElse(image.pid())) {
        List<LoadedModule> modules =
            recording.spaces().modulesOf(image.space()).stream()
                .filter(LoadedModule::executable)
                .sorted(Comparator.comparingInt(module -> rank(module, image)))
                .toList();
        programs.add(new Linked(image, modules));
      }
    }
    if (programs.isEmpty()) {
      throw new IllegalArgumentException(
          "the trace has no process" + (pid.isPresent() ? " " + pid.getAsInt() : ""));
    }
    programs.removeIf(program -> program.modules().isEmpty());
  }

  private static int rank(LoadedModule module, ProcessImage image) {
    String name = Symbols.moduleName(module.object());
    if (module.object().path().equals(image.executable())) {
      return 0;
    }
    return name.startsWith("ld-") || name.contains("vdso") ? 2 : 1;
  }

  long addressOf(String name, int tid) {
    for (Linked program : programs) {
      List<Match> found = matches(program, name);
      if (!found.isEmpty()) {
        return placed(only(found, name), tid);
      }
    }
    throw unknown(name);
  }

  /**
   * What a name means in each program that has it, the earliest first.
   *
   * <p>Libraries have many static variables with common names, such as libc's {@code buffer}. One
   * of those counts only if no program has a better match, or if it is what {@link #addressOf}
   * would take the name for in the first process.
   */
  public List<Match> inEachProgram(String name) {
    List<List<Match>> found =
        programs.reversed().stream()
            .map(program -> matches(program, name))
            .filter(matches -> !matches.isEmpty())
            .toList();
    if (found.isEmpty()) {
      throw unknown(name);
    }
    int firstPid = programs.getLast().image().pid();
    int usualObject = MemoryObject.NONE;
    boolean anyBetter = false;
    for (List<Match> matches : found) {
      Match match = matches.getFirst();
      anyBetter |= !match.isPrivateToLibrary();
      if (match.program().image().pid() == firstPid) {
        usualObject = match.module().object().id();
      }
    }
    List<Match> chosen = new ArrayList<>();
    for (List<Match> matches : found) {
      Match match = matches.getFirst();
      if (!anyBetter
          || !match.isPrivateToLibrary()
          || match.module().object().id() == usualObject) {
        chosen.add(only(inFirstLoads(matches), name));
      }
    }
    return chosen;
  }

  /** A library that is loaded twice does not make its own names ambiguous. */
  private static List<Match> inFirstLoads(List<Match> matches) {
    Map<Integer, LoadedModule> first = new HashMap<>();
    matches.forEach(match -> first.putIfAbsent(match.module().object().id(), match.module()));
    return matches.stream().filter(match -> first.containsValue(match.module())).toList();
  }

  private Match only(List<Match> found, String name) {
    if (found.size() > 1) {
      boolean several = pid.isEmpty() && programs.size() > 1;
      String where = several ? " in process " + found.getFirst().program().image().pid() : "";
      throw new IllegalArgumentException(
          "'%s' is ambiguous%s: %s"
              .formatted(name, where, listed(found.stream().map(this::describe))));
    }
    return found.getFirst();
  }

  private IllegalArgumentException unknown(String name) {
    return new IllegalArgumentException("no symbol named '" + name + "'" + hint(name));
  }

  LoadedModule module(String name) {
    for (Linked program : programs) {
      List<LoadedModule> found = program.modules().stream().filter(m -> isNamed(m, name)).toList();
      if (found.stream().map(LoadedModule::start).distinct().count() > 1) {
        Stream<String> places =
            found.stream().map(m -> "%s at 0x%x".formatted(m.object().path(), m.start()));
        throw new IllegalArgumentException("'" + name + "' is ambiguous: " + listed(places));
      }
      if (!found.isEmpty()) {
        return found.getFirst();
      }
    }
    throw new IllegalArgumentException(
        "no module named '%s'; process %d has %s"
            .formatted(
                name,
                pid.orElseThrow(),
                listed(allModules().map(m -> Symbols.moduleName(m.object())))));
  }

  private boolean isNamed(LoadedModule module, String name) {
    return name.equals(Symbols.moduleName(module.object()))
        || name.equals(module.object().path())
        || (name.contains(".so") && symbols.file(module).soname().orElse("").equals(name));
  }

  private List<Match> matches(Linked program, String name) {
    List<LoadedModule> modules = program.modules();
    LoadedModule executable = modules.getFirst();
    List<Match> found = inSymbolTable(program, executable, name);
    if (!found.isEmpty()) {
      return found;
    }
    List<Match> statics = new ArrayList<>();
    for (LoadedModule library : modules.subList(1, modules.size())) {
      found = inSymbolTable(program, library, name);
      List<Match> exported = found.stream().filter(match -> match.symbol().global()).toList();
      if (!exported.isEmpty()) {
        return exported;
      }
      statics.addAll(found);
    }
    found = inDebugInformation(program, executable, name);
    return found.isEmpty() ? statics : found;
  }

  /** The linker's own name beats its clones, and its current version beats the old ones. */
  private List<Match> inSymbolTable(Linked program, LoadedModule module, String name) {
    List<Symbol> named = symbols.file(module).symbolsNamed(name);
    List<Symbol> exact = named.stream().filter(s -> s.rawName().equals(name)).toList();
    List<Symbol> chosen = exact.isEmpty() ? named : exact;
    if (!exact.isEmpty() && exact.stream().allMatch(Symbol::global)) {
      chosen = exact.subList(0, 1);
    }
    return chosen.stream().map(symbol -> new Match(symbol, module, program)).toList();
  }

  private List<Match> inDebugInformation(Linked program, LoadedModule module, String name) {
    List<Match> found = new ArrayList<>();
    for (StaticVariable variable : symbols.file(module).variablesNamed(name)) {
      Symbol.Kind kind = variable.threadLocal() ? Symbol.Kind.TLS : Symbol.Kind.OBJECT;
      String full = variable.name();
      found.add(
          new Match(
              new Symbol(full, full, variable.address(), variable.size(), kind, false),
              module,
              program));
    }
    return found;
  }

  private long placed(Match match, int tid) {
    Symbol symbol = match.symbol();
    if (symbol.kind() == Symbol.Kind.IFUNC) {
      return resolved(match);
    }
    if (symbol.kind() == Symbol.Kind.TLS) {
      ThreadLife thread = recording.processes().thread(tid, match.program().image().endTime());
      return (thread == null ? OptionalLong.empty() : threadLocalAddress(match, thread))
          .orElseThrow(() -> new IllegalArgumentException(lacksStorage(tid)));
    }
    return symbols.loadBias(match.module()) + symbol.address();
  }

  /** Empty if the thread has no thread-local storage. */
  public OptionalLong threadLocalAddress(Match match, ThreadLife thread) {
    Symbol symbol = match.symbol();
    long end =
        Math.min(
            Math.min(match.program().image().endTime(), recording.trace().endTime()),
            Math.min(thread.endTime(), match.module().endTime()));
    ThreadState state =
        end < thread.startTime() ? null : recording.registers().of(thread.tid(), end);
    OptionalLong block =
        state == null
            ? OptionalLong.empty()
            : new ThreadStorage(recording, symbols, match.module().space(), end)
                .block(match.module(), state.slots()[Register.FS_BASE]);
    return block.isEmpty() ? block : OptionalLong.of(block.getAsLong() + symbol.address());
  }

  public static String lacksStorage(int tid) {
    return "thread " + tid + " has no thread-local storage";
  }

  /** Where some GOT slot of that name came to point; the resolver itself if none was bound. */
  private long resolved(Match match) {
    LoadedModule home = match.module();
    ObjectFile file = symbols.file(home);
    long bias = symbols.loadBias(home);
    String name = match.symbol().name();
    for (LoadedModule user : match.program().modules()) {
      for (GotSlot slot : symbols.file(user).gotSlots()) {
        if (name.equals(slot.name())) {
          long time = Math.min(user.endTime(), recording.trace().endTime());
          long address = symbols.loadBias(user) + slot.address();
          MemoryBytes bytes = recording.memory().read(user.space(), address, Long.BYTES, time);
          long target = bytes.value();
          if (target >= home.start() && target < home.end() && !file.isPlt(target - bias)) {
            return target;
          }
        }
      }
    }
    return bias + match.symbol().address();
  }

  private String describe(Match match) {
    return "%s at address_of('%s', 0x%x)"
        .formatted(
            match.symbol().rawName(),
            Symbols.moduleName(match.module().object()),
            match.symbol().address());
  }

  private String hint(String name) {
    for (LoadedModule module : recording.spaces().modules()) {
      if (module.pid() != pid.orElse(module.pid())
          && module.executable()
          && !symbols.file(module).symbolsNamed(name).isEmpty()) {
        return " in process %d; try pid := %d".formatted(pid.orElseThrow(), module.pid());
      }
    }
    List<String> near =
        new NearNames(name)
            .among(
                allModules()
                    .map(symbols::file)
                    .distinct()
                    .flatMap(file -> file.symbols().stream())
                    .map(Symbol::name));
    if (!near.isEmpty()) {
      return "; did you mean " + listed(near.stream()) + "?";
    }
    return Stream.of(".", "[", "->").anyMatch(name::contains)
        ? "; for a field or an element, use history_of or eval_int('&...', time)"
        : "";
  }

  private Stream<LoadedModule> allModules() {
    return programs.stream().flatMap(program -> program.modules().stream());
  }

  private static String listed(Stream<String> candidates) {
    List<String> all = candidates.distinct().toList();
    String shown = all.stream().limit(MOST_CANDIDATES).collect(Collectors.joining(", "));
    int more = all.size() - MOST_CANDIDATES;
    return more > 0 ? shown + " and " + more + " more" : shown;
  }
}
