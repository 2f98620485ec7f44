package dev.copal.program.values;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.index.lookup.memory.MappingLife;
import dev.copal.program.names.NameSearch;
import dev.copal.program.names.Symbols;
import dev.copal.program.names.ThreadStorage;
import dev.copal.symbols.elf.Symbol;
import dev.copal.symbols.types.Type;
import dev.copal.trace.model.Mapping;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds all the copies of a variable in a recording. A fork makes a new copy, and so does each load
 * of the variable's ELF file, perhaps at another address. A thread-local variable has one for each
 * thread. Copies can be the same memory, as after {@code vfork} or in a shared mapping.
 */
final class VariableLives {
  private final Recording recording;
  private final Symbols symbols;

  VariableLives(Recording recording, Symbols symbols) {
    this.recording = recording;
    this.symbols = symbols;
  }

  /**
   * The copies in every program that has the name.
   *
   * @param pid keeps those of one process, with what they were in its ancestors before a fork
   * @param tid keeps one thread's, if the variable is thread-local
   * @throws IllegalArgumentException with candidates, if the name is unknown or ambiguous
   */
  List<VariableLife> named(String name, OptionalInt pid, OptionalInt tid) {
    List<VariableLife> lives = new ArrayList<>();
    NameSearch search = new NameSearch(recording, symbols, pid);
    for (NameSearch.Match match : search.inEachProgram(name)) {
      ProcessImage image = match.program().image();
      boolean signed = isSigned(match, name);
      for (LoadedModule module : loadsOf(match.module(), image)) {
        long from = pid.isPresent() ? withAncestors(module, image) : startOf(module, image);
        long to = endOf(module, image);
        if (match.symbol().kind() == Symbol.Kind.TLS) {
          inThreads(search, match, tid, from, to).forEach(life -> lives.add(life.withSign(signed)));
        } else {
          long address = symbols.loadBias(module) + match.symbol().address();
          lives.add(
              new VariableLife(image.space(), address, match.symbol().size(), from, to, signed));
        }
      }
    }
    if (lives.isEmpty()) {
      throw new IllegalArgumentException(
          tid.isPresent()
              ? NameSearch.lacksStorage(tid.getAsInt())
              : "no thread has thread-local storage");
    }
    return lives;
  }

  /**
   * The copies of some bytes of a program: its own, those of its forks, and if the bytes are in an
   * ELF file's data, those of every other load of that file.
   */
  List<VariableLife> at(ProcessImage home, long address, long size) {
    List<VariableLife> lives = new ArrayList<>();
    lives.add(new VariableLife(home.space(), address, size, 0, Recording.NEVER));
    long end = Math.min(home.endTime(), recording.trace().endTime());
    LoadedModule holder = symbols.moduleAt(home.space(), address, end);
    Set<Integer> family = new HashSet<>(List.of(home.space()));
    for (ProcessImage image : recording.processes().all()) {
      ProcessImage parent = recording.processes().at(image.parentPid(), image.startTime());
      if (image.inherited()
          && parent != null
          && family.contains(parent.space())
          && family.add(image.space())) {
        lives.add(
            new VariableLife(image.space(), address, size, image.startTime(), Recording.NEVER));
      }
      if (holder == null) {
        continue;
      }
      for (LoadedModule module : loadsOf(holder, image)) {
        long moved = address - symbols.loadBias(holder) + symbols.loadBias(module);
        if (moved != address || !family.contains(image.space())) {
          lives.add(
              new VariableLife(
                  image.space(), moved, size, startOf(module, image), endOf(module, image)));
        }
      }
    }
    return lives;
  }

  /** Whether a program ever had writable memory at an address. */
  boolean canWrite(ProcessImage image, long address) {
    return recording.spaces().mappings().stream()
        .filter(life -> life.space() == image.space())
        .map(MappingLife::mapping)
        .anyMatch(m -> m.allows(Mapping.WRITE) && m.start() <= address && address < m.end());
  }

  /** Whatever each program had at an address. */
  List<VariableLife> inEveryProgram(long address, long size) {
    return recording.processes().all().stream()
        .map(
            image ->
                new VariableLife(
                    image.space(), address, size, image.startTime(), after(image.endTime())))
        .toList();
  }

  /** Each thread's copy of a thread-local variable of one program. */
  List<VariableLife> inThreads(ProcessImage image, ThreadStorage.Copy copy, OptionalInt tid) {
    var match =
        new NameSearch.Match(
            copy.symbol(), copy.module(), new NameSearch.Linked(image, List.of(copy.module())));
    return inThreads(
        new NameSearch(recording, symbols, OptionalInt.of(image.pid())),
        match,
        tid,
        startOf(copy.module(), image),
        endOf(copy.module(), image));
  }

  private boolean isSigned(NameSearch.Match match, String name) {
    return Stream.of(name, match.symbol().name())
        .distinct()
        .flatMap(each -> symbols.file(match.module()).variablesNamed(each).stream())
        .anyMatch(
            variable ->
                variable.address() == match.symbol().address()
                    && variable.type().encoding() == Type.Encoding.SIGNED);
  }

  /** A thread's storage is another's, or something else, before it starts and after it ends. */
  private List<VariableLife> inThreads(
      NameSearch search, NameSearch.Match match, OptionalInt tid, long from, long to) {
    ProcessImage image = match.program().image();
    List<VariableLife> lives = new ArrayList<>();
    for (ThreadLife thread : recording.processes().threads()) {
      if (thread.pid() != image.pid()
          || thread.tid() != tid.orElse(thread.tid())
          || thread.startTime() >= image.endTime()
          || thread.endTime() <= image.startTime()) {
        continue;
      }
      OptionalLong address = search.threadLocalAddress(match, thread);
      if (address.isPresent()) {
        lives.add(
            new VariableLife(
                image.space(),
                address.getAsLong(),
                match.symbol().size(),
                thread.startTime() > image.startTime() ? thread.startTime() : from,
                Math.min(to, after(thread.endTime()))));
      }
    }
    return lives;
  }

  /** Each time that a program loaded the file of a module. */
  private List<LoadedModule> loadsOf(LoadedModule module, ProcessImage image) {
    return recording.spaces().modulesOf(image.space()).stream()
        .filter(load -> load.executable() && load.object().id() == module.object().id())
        .toList();
  }

  private static long startOf(LoadedModule module, ProcessImage image) {
    return Math.max(module.startTime(), image.startTime());
  }

  private static long withAncestors(LoadedModule module, ProcessImage image) {
    return image.inherited() && image.startTime() == module.startTime() ? 0 : module.startTime();
  }

  private static long endOf(LoadedModule module, ProcessImage image) {
    return Math.min(module.endTime(), after(image.endTime()));
  }

  private static long after(long tick) {
    return tick == Recording.NEVER ? tick : tick + 1;
  }
}
