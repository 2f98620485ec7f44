package dev.copal.rerun.rebuilt;

import dev.copal.dbt.DirectedThread;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.OwnCode;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.dwarf.expression.FrameState;
import dev.copal.symbols.elf.DebugFiles;
import dev.copal.trace.model.Mapping;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The ELF files of the new run: what its addresses are called, and where its threads are. */
final class LoadedFiles {
  private static final int MOST_FRAMES = 256;

  /** DWARF's numbers. */
  private static final int RSP = 7;

  private static final int RIP = 16;

  /** The register that each of DWARF's numbers stands for. */
  private static final int[] REGISTERS = {0, 2, 1, 3, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15};

  /** {@code lockFunctions} are by their offsets in the file. */
  private record Loaded(String module, ObjectFile file, Map<Long, String> lockFunctions) {}

  private record Place(int space, long address) {}

  private final Map<Place, String> lockNames = new HashMap<>();
  private final Symbols symbols;
  private final LockFunctions locks;
  private final Map<Integer, Loaded> byObject = new HashMap<>();

  LoadedFiles(Symbols symbols, LockFunctions locks) {
    this.symbols = symbols;
    this.locks = locks;
  }

  void add(int object, String name, Path readable) {
    MemorySegment contents = map(readable);
    DebugFiles debug = DebugFiles.find(Path.of(name), contents);
    ObjectFile file =
        ObjectFile.open(
            contents,
            debug.debug().map(LoadedFiles::map).orElse(null),
            debug.supplementary().map(LoadedFiles::map).orElse(null));
    Map<Long, String> functions = new HashMap<>();
    locks
        .in(file)
        .forEach(
            (address, function) ->
                file.offsetOfAddress(address).ifPresent(offset -> functions.put(offset, function)));
    byObject.put(object, new Loaded(name.substring(name.lastIndexOf('/') + 1), file, functions));
  }

  /** The file's name without its directory; empty for memory that shows no ELF file. */
  String moduleOf(int object) {
    Loaded loaded = byObject.get(object);
    return loaded == null ? "" : loaded.module();
  }

  @Nullable String lockFunctionAt(int object, long offset) {
    Loaded loaded = byObject.get(object);
    return loaded == null ? null : loaded.lockFunctions().get(offset);
  }

  boolean isInLockFunction(DirectedThread thread, long address) {
    Mapping mapping = thread.mappings().at(address);
    Loaded loaded = mapping == null ? null : byObject.get(mapping.object());
    if (mapping == null || loaded == null) {
      return false;
    }
    long offset = mapping.offsetOf(address);
    long elfAddress = loaded.file().addressOfOffset(offset).orElse(0);
    String function =
        loaded
            .file()
            .functionAt(elfAddress)
            .map(symbol -> loaded.lockFunctions().get(offset - elfAddress + symbol.address()))
            .orElse(null);
    return function != null && !LockFunctions.waitsForCondition(function);
  }

  /** See {@link LockFunctions#nameOf}. */
  String lockName(DirectedThread thread, long address) {
    return lockNames.computeIfAbsent(
        new Place(thread.identity().space(), address),
        _ -> LockFunctions.nameOf(at(thread, address)));
  }

  /** An address of code or data, if it lies in a file or in that file's zero-filled memory. */
  @Nullable CodeAddress at(DirectedThread thread, long address) {
    Set<Integer> seen = new HashSet<>();
    for (Mapping mapping : thread.mappings().all()) {
      Loaded loaded = byObject.get(mapping.object());
      if (loaded != null && seen.add(mapping.object())) {
        long bias = loaded.file().loadBias(mapping.start(), mapping.offset()).orElse(0);
        if (loaded.file().segments().stream()
            .anyMatch(segment -> segment.contains(address - bias))) {
          long runtimeStart = OwnCode.isRuntime(loaded.module()) ? Long.MIN_VALUE : Long.MAX_VALUE;
          return new CodeAddress(
              loaded.module(), loaded.file(), address - bias, bias, runtimeStart);
        }
      }
    }
    return null;
  }

  /** As in {@code in parse at config.c:12}: the innermost frame of the program's own code. */
  String placeOf(DirectedThread thread) {
    List<SourcePlace> stack = new ArrayList<>();
    List<Long> addresses = new ArrayList<>();
    Map<Integer, Long> registers = new HashMap<>(Map.of(RIP, thread.pc()));
    for (int number = 0; number < REGISTERS.length; number++) {
      registers.put(number, thread.register(REGISTERS[number]));
    }
    for (int depth = 0;
        depth < MOST_FRAMES && registers.containsKey(RIP) && registers.containsKey(RSP);
        depth++) {
      // A caller is in its call instruction, which may be the last of its line.
      CodeAddress code = at(thread, registers.getOrDefault(RIP, 0L) - (depth == 0 ? 0 : 1));
      if (code == null) {
        break;
      }
      for (SourcePlace place : symbols.frames(code)) {
        stack.add(place);
        addresses.add(code.elfAddress());
      }
      registers =
          code.file().callerAt(code.elfAddress(), new Frame(thread, registers, code.loadBias()));
    }
    if (stack.isEmpty()) {
      return "at 0x%x".formatted(thread.pc());
    }
    int own = OwnCode.depthIn(stack);
    return describe(stack.get(own), addresses.get(own));
  }

  static String describe(SourcePlace place, long elfAddress) {
    return (place.function() == null ? "" : "in " + place.function() + " ")
        + "at "
        + place.brief(elfAddress);
  }

  private static MemorySegment map(Path path) {
    try (FileChannel file = FileChannel.open(path)) {
      return file.map(FileChannel.MapMode.READ_ONLY, 0, file.size(), Arena.ofAuto());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private record Frame(DirectedThread thread, Map<Integer, Long> registers, long loadBias)
      implements FrameState {
    @Override
    public byte @Nullable [] register(int number) {
      Long value = registers.get(number);
      return value == null ? null : Answers.bytesOf(value, Long.BYTES);
    }

    @Override
    public byte @Nullable [] memory(long address, int size) {
      byte[] bytes = thread.read(address, size);
      return bytes.length == size ? bytes : null;
    }
  }
}
