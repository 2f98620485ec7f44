package dev.copal.debugger.gdb.inferior;

import dev.copal.debugger.gdb.protocol.Refusal;
import dev.copal.debugger.gdb.protocol.Replies;
import dev.copal.debugger.gdb.protocol.Snapshot;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.program.names.Symbols;
import dev.copal.symbols.elf.Symbol;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Register;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Predicate;

/** What the kernel loaded for a program: its executable and loader, and the auxiliary vector. */
public final class Executable {
  private static final int ENTRY_AT = 24;
  private static final int HEADERS_AT = 32;
  private static final int HEADER_COUNT_AT = 56;
  private static final int HEADER_BYTES = 56;
  private static final int SEGMENT_ADDRESS_AT = 16;
  private static final int PT_LOAD = 1;
  private static final int PT_DYNAMIC = 2;
  private static final int PT_INTERP = 3;
  private static final long DT_DEBUG = 21;
  private static final int AT_PHDR = 3;
  private static final int AT_PHENT = 4;
  private static final int AT_PHNUM = 5;
  private static final int AT_PAGESZ = 6;
  private static final int AT_BASE = 7;
  private static final int AT_ENTRY = 9;
  private static final int AT_SYSINFO_EHDR = 33;
  private static final int PAIR = 2 * Long.BYTES;

  private final Recording recording;
  private final Symbols symbols;
  private final ProcessImage image;
  private final Snapshot start;
  private final LoadedModule executable;

  Executable(Recording recording, Symbols symbols, ProcessImage image) {
    this.recording = recording;
    this.symbols = symbols;
    this.image = image;
    start = new Snapshot(recording, image.space(), image.startTime() + 1);
    executable =
        module(path -> path.equals(image.executable()))
            .orElseThrow(
                () -> new Refusal("the trace lacks " + Replies.printable(image.executable())));
  }

  ProcessImage image() {
    return image;
  }

  LoadedModule module() {
    return executable;
  }

  /** The name by which the executable asks for its loader, or empty. */
  String loaderName() {
    OptionalLong name = segment(executable, PT_INTERP);
    return name.isEmpty() ? "" : Replies.printable(start.text(name.getAsLong()));
  }

  Optional<LoadedModule> loader() {
    return loaderName().isEmpty()
        ? Optional.empty()
        : modules().stream()
            .filter(module -> module.livesAt(start.time()) && !module.equals(executable))
            .sorted(Comparator.comparing(module -> !LoaderProbes.mayBeLoader(module.object())))
            .filter(module -> address(module, "_dl_debug_state").isPresent())
            .findFirst();
  }

  List<LoadedModule> modules() {
    return recording.spaces().modulesOf(image.space());
  }

  /** Where the loader keeps its {@code r_debug}, or 0 if it has not said yet. */
  long debugStructure(Snapshot now) {
    OptionalLong dynamic = segment(executable, PT_DYNAMIC);
    for (long at = dynamic.orElse(0); at != 0 && now.word(at) != 0; at += PAIR) {
      if (now.word(at) == DT_DEBUG) {
        return now.word(at + Long.BYTES);
      }
    }
    return address(executable, "_r_debug").orElse(0);
  }

  long dynamicSection(LoadedModule module) {
    return segment(module, PT_DYNAMIC).orElse(0);
  }

  OptionalLong address(LoadedModule module, String name) {
    List<Symbol> found = symbols.file(module).symbolsNamed(name);
    return found.isEmpty()
        ? OptionalLong.empty()
        : OptionalLong.of(bias(module) + found.getFirst().address());
  }

  /** From the headers alone, since opening a large executable's symbols would delay the start. */
  long bias(LoadedModule module) {
    return module.start() - (elfAddress(module, PT_LOAD).orElse(0) & -Mapping.PAGE_SIZE);
  }

  /** The kernel's, or if the trace starts after the exec, the entries that the mappings imply. */
  public byte[] auxiliaryVector() {
    long entry = bias(executable) + field(executable, ENTRY_AT, Long.BYTES);
    return fromStack(entry)
        .orElseGet(
            () ->
                words(
                    AT_SYSINFO_EHDR,
                    module("[vdso]"::equals).map(LoadedModule::start).orElse(0L),
                    AT_PAGESZ,
                    Mapping.PAGE_SIZE,
                    AT_PHDR,
                    executable.start() + field(executable, HEADERS_AT, Long.BYTES),
                    AT_PHENT,
                    HEADER_BYTES,
                    AT_PHNUM,
                    field(executable, HEADER_COUNT_AT, Short.BYTES),
                    AT_BASE,
                    loader().map(this::bias).orElse(0L),
                    AT_ENTRY,
                    entry,
                    0,
                    0));
  }

  /** An exec leaves argc, the arguments, the environment and then the vector on the stack. */
  private Optional<byte[]> fromStack(long entry) {
    ProcessImage first = image;
    while (first != null && first.inherited()) {
      ProcessImage parent = recording.processes().at(first.parentPid(), first.startTime());
      first = parent != null && parent.startTime() < first.startTime() ? parent : null;
    }
    if (first == null) {
      return Optional.empty();
    }
    Snapshot then = new Snapshot(recording, first.space(), first.startTime() + 1);
    try {
      long at = then.registers(first.pid()).slots()[Register.RSP];
      if (then.word(at) != first.arguments().size()) {
        return Optional.empty();
      }
      at += Long.BYTES * (first.arguments().size() + 2L);
      while (then.word(at) != 0) {
        at += Long.BYTES;
      }
      ByteArrayOutputStream vector = new ByteArrayOutputStream();
      boolean genuine = false;
      for (long type = -1; type != 0; at += PAIR) {
        type = then.word(at + Long.BYTES);
        long value = then.word(at + PAIR);
        genuine |= type == AT_ENTRY && value == entry;
        vector.writeBytes(words(type, value));
      }
      return genuine ? Optional.of(vector.toByteArray()) : Optional.empty();
    } catch (Refusal _) {
      return Optional.empty();
    }
  }

  private Optional<LoadedModule> module(Predicate<String> path) {
    return modules().stream().filter(module -> path.test(module.object().path())).findFirst();
  }

  private OptionalLong segment(LoadedModule module, int type) {
    return elfAddress(module, type).stream().map(address -> bias(module) + address).findFirst();
  }

  private OptionalLong elfAddress(LoadedModule module, int type) {
    long header = field(module, HEADERS_AT, Long.BYTES);
    for (long left = field(module, HEADER_COUNT_AT, Short.BYTES); left > 0; left--) {
      if (field(module, header, Integer.BYTES) == type) {
        return OptionalLong.of(field(module, header + SEGMENT_ADDRESS_AT, Long.BYTES));
      }
      header += HEADER_BYTES;
    }
    return OptionalLong.empty();
  }

  private long field(LoadedModule module, long offset, int size) {
    byte[] bytes = new byte[Long.BYTES];
    recording.trace().contents().read(module.object().id(), offset, bytes, 0, size);
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getLong();
  }

  private static byte[] words(long... values) {
    ByteBuffer out = ByteBuffer.allocate(values.length * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    out.asLongBuffer().put(values);
    return out.array();
  }
}
