package dev.copal.program.names;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.symbols.ObjectFile;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.TraceException;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Tells a program's own code from its runtime's, whose paths depend on alignment, the environment
 * and other threads, and names code in a way that holds in every run. For one thread at a time.
 */
public final class ProgramCode {
  private static final Pattern RUNTIME =
      Pattern.compile(
          "(ld-linux.*|ld-musl.*|\\[vdso\\]|linux-vdso.*)|lib(c|m|mvec|dl|rt|pthread|resolv|nss_\\w+"
              + "|gcc_s|stdc\\+\\+|c\\+\\+|c\\+\\+abi|unwind|atomic|gomp|omp|[altm]san|ubsan"
              + "|jemalloc|tcmalloc\\w*|mimalloc)(-[\\d.]+)?\\.so.*");

  /** glibc's _start, in hex, up to the displacement of its call of __libc_start_main. */
  private static final Pattern STATIC_START =
      Pattern.compile(
          "(?:f30f1efa)?31ed4989d15e4889e24883e4f05054(?:..)*?48(?:c7c7|8d3d).{8}(?:67)?e8");

  private static final int START_BYTES = 64;
  private static final int OFFSET_BITS = 36;

  /** Its runtime's code starts at the ELF address {@code runtimeFrom}. */
  private record Module(String build, long runtimeFrom) {}

  private final Recording recording;
  private final Symbols symbols;
  private final Map<Integer, Module> modules = new HashMap<>();
  private final BitSet classified = new BitSet();
  private final BitSet own = new BitSet();

  public ProgramCode(Recording recording, Symbols symbols) {
    this.recording = recording;
    this.symbols = symbols;
  }

  /** False for the runtime, the PLT and generated code. */
  public boolean isOwn(Block block) {
    if (!classified.get(block.id())) {
      classified.set(block.id());
      CodeAddress code = symbols.code(block, block.pc());
      Module module = moduleOf(block);
      own.set(block.id(), code != null && module != null && isOwn(code, module));
    }
    return own.get(block.id());
  }

  /** Likewise for some code of an address space. */
  public boolean isOwn(int space, CodeAddress code, long time) {
    LoadedModule module =
        recording.spaces().moduleAt(space, code.elfAddress() + code.loadBias(), time);
    return module != null && isOwn(code, module(module.object()));
  }

  private static boolean isOwn(CodeAddress code, Module module) {
    return code.elfAddress() < module.runtimeFrom() && !code.file().isPlt(code.elfAddress());
  }

  /** The modules that have code of the program's own. */
  public List<LoadedModule> ownModules() {
    return recording.spaces().modules().stream()
        .filter(module -> module.executable() && !isRuntime(module.object()))
        .toList();
  }

  /** What tells one build of a module from another: its build id, or else a checksum. */
  private String buildOf(MemoryObject object) {
    return module(object).build();
  }

  public Build build() {
    List<ProcessImage> images = recording.processes().all();
    List<LoadedModule> loaded = ownModules();
    if (images.isEmpty() || loaded.isEmpty()) {
      throw new TraceException(recording.trace().directory() + " has recorded no program");
    }
    String path = images.getFirst().executable();
    MemoryObject executable =
        loaded.stream()
            .map(LoadedModule::object)
            .filter(object -> object.path().equals(path))
            .findFirst()
            .orElse(loaded.getFirst().object());
    Map<String, String> builds = new TreeMap<>();
    loaded.forEach(m -> builds.putIfAbsent(Symbols.moduleName(m.object()), buildOf(m.object())));
    return new Build(Symbols.moduleName(executable), buildOf(executable), builds);
  }

  /** Whether a value points into memory that is mapped at that time. */
  public boolean isAddress(int space, long value, long time) {
    return value > 0 && recording.spaces().pageAt(space, value, time) != null;
  }

  /** A number for a block's first instruction that is the same wherever its module is loaded. */
  public long keyOf(Block block) {
    Module module = moduleOf(block);
    return module == null
        ? 0
        : ((long) module.build().hashCode() << OFFSET_BITS) + block.origin().offset();
  }

  private @Nullable Module moduleOf(Block block) {
    MemoryObject object = recording.spaces().object(block.origin().object());
    return object == null || object.kind() != MemoryObject.Kind.ELF ? null : module(object);
  }

  private Module module(MemoryObject object) {
    return modules.computeIfAbsent(
        object.id(),
        _ ->
            new Module(
                symbols.file(object).buildId().orElseGet(() -> checksum(object)),
                isRuntime(object) ? Long.MIN_VALUE : staticLibcStart(object)));
  }

  private static boolean isRuntime(MemoryObject object) {
    return RUNTIME.matcher(Symbols.moduleName(object)).matches();
  }

  private String checksum(MemoryObject object) {
    CRC32C sum = new CRC32C();
    sum.update(recording.trace().contents().whole(object).toArray(ValueLayout.JAVA_BYTE));
    return Long.toHexString(sum.getValue());
  }

  /**
   * The linker puts libc.a after the program's objects, and takes from it first the one that _start
   * calls. So this needs no symbols. In a dynamic executable that call is indirect or to the PLT.
   */
  private long staticLibcStart(MemoryObject object) {
    ObjectFile file = symbols.file(object);
    byte[] start = new byte[START_BYTES];
    file.offsetOfAddress(file.entry())
        .ifPresent(at -> recording.trace().contents().read(object.id(), at, start, 0, START_BYTES));
    Matcher call = STATIC_START.matcher(HexFormat.of().formatHex(start));
    int after = call.lookingAt() ? call.end() / 2 + Integer.BYTES : Integer.MAX_VALUE;
    if (after > START_BYTES) {
      return Long.MAX_VALUE;
    }
    int distance = ByteBuffer.wrap(start).order(ByteOrder.LITTLE_ENDIAN).getInt(call.end() / 2);
    long target = file.entry() + after + distance;
    return distance < 0 || file.isPlt(target) ? Long.MAX_VALUE : target;
  }
}
