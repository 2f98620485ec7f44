package dev.copal.program.names;

import dev.copal.index.Recording;
import dev.copal.index.lookup.Tick;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.dwarf.SourceFrame;
import dev.copal.symbols.elf.PltEntry;
import dev.copal.symbols.elf.Symbol;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.MemoryObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Names and lines of a recording, from the ELF files inside its trace. Lazy and thread-safe. */
public final class Symbols {
  private final Recording recording;
  private final Map<Integer, ObjectFile> files = new ConcurrentHashMap<>();
  private final Map<Integer, Long> runtimeStarts = new ConcurrentHashMap<>();
  private final Map<Integer, String> moduleNames = new ConcurrentHashMap<>();
  private final Map<Integer, List<SourcePlace>> placesByBlock = new ConcurrentHashMap<>();
  private final Map<SourcePlace, SourcePlace> distinct = new ConcurrentHashMap<>();

  public Symbols(Recording recording) {
    this.recording = recording;
  }

  /** The name of a module, which reads none of its contents. */
  public static String moduleName(MemoryObject object) {
    return object.path().substring(object.path().lastIndexOf('/') + 1);
  }

  /** The module of a block, without opening the file. */
  public @Nullable String moduleOf(Block block) {
    MemoryObject object = elfObject(block);
    return object == null ? null : nameOf(object);
  }

  public SourcePlace of(Block block, int instruction) {
    return of(block).get(instruction);
  }

  /** The place of each instruction of a block. Equal places are the same object. */
  public List<SourcePlace> of(Block block) {
    List<SourcePlace> known = placesByBlock.get(block.id());
    if (known == null) {
      List<SourcePlace> places = new ArrayList<>();
      for (int i = 0; i < block.instructionCount(); i++) {
        places.add(innermost(code(block, block.pcOf(i))));
      }
      known = List.copyOf(places);
      placesByBlock.put(block.id(), known);
    }
    return known;
  }

  /** The place of an address just before a tick. */
  public SourcePlace at(int space, long pc, long time) {
    return innermost(code(space, pc, time));
  }

  /** An address in or just after a block, if the block came from an ELF file. */
  public @Nullable CodeAddress code(Block block, long pc) {
    MemoryObject object = elfObject(block);
    if (object == null) {
      return null;
    }
    ObjectFile file = file(object);
    OptionalLong start = file.addressOfOffset(block.origin().offset());
    if (start.isEmpty()) {
      return addressIn(object, -1, 0);
    }
    long bias = block.pc() - start.getAsLong();
    return addressIn(object, pc - bias, bias);
  }

  /** An address of code or data, zero-filled data included, if it lies in a loaded module. */
  public @Nullable CodeAddress code(int space, long address, long time) {
    LoadedModule module = moduleAt(space, address, time);
    if (module == null) {
      return null;
    }
    long bias = loadBias(module);
    return addressIn(module.object(), address - bias, bias);
  }

  /** The module that holds an address, zero-filled data included. */
  public @Nullable LoadedModule moduleAt(int space, long address, long time) {
    LoadedModule module = recording.spaces().moduleAt(space, address, time);
    return module != null ? module : holderOfZeros(space, address, time);
  }

  /** The inlined calls at an address, innermost first, then the function. Never empty. */
  public List<SourcePlace> frames(@Nullable CodeAddress code) {
    if (code == null) {
      return List.of(SourcePlace.UNKNOWN);
    }
    CodeKind kind = code.kind();
    if (kind == CodeKind.STUB) {
      String name = code.file().pltEntryAt(code.elfAddress()).map(PltEntry::name).orElse(null);
      return List.of(
          new SourcePlace(code.module(), name == null ? null : name + "@plt", null, 0, kind));
    }
    List<SourcePlace> places = new ArrayList<>();
    for (SourceFrame frame : code.file().framesAt(code.elfAddress())) {
      // Where a static libc starts is an inference, which debug information overrules.
      boolean overruled = frame.file() != null && code.runtimeStart() != OwnCode.WHOLE_MODULE;
      places.add(
          new SourcePlace(
              code.module(),
              frame.function(),
              frame.file(),
              frame.line(),
              overruled ? CodeKind.PROGRAM : kind));
    }
    return places.isEmpty() ? List.of(new SourcePlace(code.module(), null, null, 0, kind)) : places;
  }

  /** Which of a function's several names the source used in the call that ends a block. */
  public Optional<String> nameUsedBy(Block site, CodeAddress callee) {
    CodeAddress from = code(site, site.pcOf(site.instructionCount() - 1));
    if (from == null || !callee.hasSeveralNames()) {
      return Optional.empty();
    }
    List<Symbol> aliases = callee.file().aliasesAt(callee.elfAddress());
    return from.file()
        .calledAt(from.elfAddress(), site.endPc() - from.loadBias())
        .filter(name -> aliases.stream().anyMatch(alias -> alias.name().equals(name)));
  }

  /** The instruction that took a tick, or the one that a step of the kernel concerns. */
  public @Nullable CodeAddress code(Tick tick) {
    Block block = tick.block();
    return block != null
        ? code(block, tick.pc())
        : code(tick.thread().space(), tick.pc(), tick.time());
  }

  /** The place of that instruction. */
  public SourcePlace of(Tick tick) {
    if (tick.block() != null) {
      return of(tick.block(), tick.instruction());
    }
    // An exec maps the code that it concerns, and an exit unmaps it.
    SourcePlace before = at(tick.thread().space(), tick.pc(), tick.time());
    return before.module() != null ? before : at(tick.thread().space(), tick.pc(), tick.time() + 1);
  }

  public ObjectFile file(LoadedModule module) {
    return file(module.object());
  }

  /** An ELF object with its separate debug files. */
  public ObjectFile file(MemoryObject object) {
    return files.computeIfAbsent(object.id(), _ -> new ModuleFiles(recording, object).open());
  }

  /** What to add to the module's ELF addresses. */
  public long loadBias(LoadedModule module) {
    return file(module)
        .loadBias(module.start(), module.offset())
        .orElse(module.start() - module.offset());
  }

  /**
   * A function or variable of a process. Its latest program comes first, and in that the executable
   * and then the libraries, as the loader searches them: so a copied variable is found at its copy.
   * An IFUNC is where the loader resolved it to, and a thread-local one is the given thread's.
   *
   * @throws IllegalArgumentException with candidates, if the name is unknown or ambiguous
   */
  public long addressOfSymbol(String name, int pid, int tid) {
    return search(pid).addressOf(name, tid);
  }

  /**
   * The run-time address of an ELF address. A module is named by its file name, path or soname.
   *
   * @throws IllegalArgumentException with candidates, if the module is unknown or ambiguous
   */
  public long addressOf(String module, long elfAddress, int pid) {
    return loadBias(search(pid).module(module)) + elfAddress;
  }

  private CodeAddress addressIn(MemoryObject object, long elfAddress, long loadBias) {
    ObjectFile file = file(object);
    long runtimeStart =
        runtimeStarts.computeIfAbsent(
            object.id(), _ -> OwnCode.runtimeStart(object, file, recording.trace().contents()));
    return new CodeAddress(nameOf(object), file, elfAddress, loadBias, runtimeStart);
  }

  private NameSearch search(int pid) {
    return new NameSearch(recording, this, OptionalInt.of(pid));
  }

  private SourcePlace innermost(@Nullable CodeAddress code) {
    return distinct.computeIfAbsent(frames(code).getFirst(), place -> place);
  }

  private @Nullable LoadedModule holderOfZeros(int space, long address, long time) {
    LoadedModule below = null;
    for (LoadedModule module : recording.spaces().modulesOf(space)) {
      if (module.livesAt(time)
          && module.end() <= address
          && (below == null || module.end() > below.end())) {
        below = module;
      }
    }
    if (below == null) {
      return null;
    }
    long elfAddress = address - loadBias(below);
    return file(below).segments().stream().anyMatch(s -> s.contains(elfAddress)) ? below : null;
  }

  private @Nullable MemoryObject elfObject(Block block) {
    MemoryObject object = recording.spaces().object(block.origin().object());
    return object != null && object.kind() == MemoryObject.Kind.ELF ? object : null;
  }

  private String nameOf(MemoryObject object) {
    return moduleNames.computeIfAbsent(object.id(), _ -> moduleName(object));
  }
}
