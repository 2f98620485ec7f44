package dev.copal.program.names;

import dev.copal.base.Lazy;
import dev.copal.index.Recording;
import dev.copal.symbols.ObjectFile;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.store.Contents;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The one rule for which code is the program's own. Explanations blame it, steps stop in it, and
 * comparisons follow it. Two kinds of code are not:
 *
 * <ul>
 *   <li>The <i>runtime</i> is the loader, libc and the other libraries that come with a language,
 *       also when libc is linked statically. This is a matter of addresses: see {@link CodeKind}.
 *   <li><i>Library source</i> is compiled into the program from the system's headers or a standard
 *       library, as {@code std::vector} is. This is a matter of names: see {@link
 *       SourcePlace#isOwn}.
 * </ul>
 */
public final class OwnCode {
  private static final Pattern RUNTIME_MODULE =
      Pattern.compile(
          "ld-linux.*|ld-musl.*|\\[vdso\\]|linux-vdso.*|(ld-.*|libstd-\\w+|lib(c|m|mvec|dl|rt|pthread|resolv"
              + "|nss_\\w+|gcc_s|stdc\\+\\+|c\\+\\+|c\\+\\+abi|unwind|atomic|gomp|omp|[altm]san|ubsan"
              + "|jemalloc|tcmalloc\\w*|mimalloc)(-[\\d.]+)?)\\.so.*");

  private static final Pattern LIBRARY_FUNCTION =
      Pattern.compile(
          "operator (new|delete).*|<*&?(std|__gnu_cxx|alloc|core|hashbrown|__rustc)::.*"
              + "|<*(gimli|addr2line|miniz_oxide)::.*"
              + "|<\\w+ as (std|alloc|core)::.*|__(rust|rdl|rg|cxa)_.*"
              + "|(__)?(strn?dup|wcsdup|v?asprintf|vasprintf_internal|getline|getdelim)");

  private static final Pattern LIBRARY_FILE =
      Pattern.compile(
          "^(/usr/include/|/rustc/|/rust/deps/|/usr/src/rustc-)|/include/(.+/)?c\\+\\+/"
              + "|/library/(core|alloc|std)/src/|/go[^/]*/src/runtime/");

  /** glibc's _start, in hex, up to the displacement of its call of __libc_start_main. */
  private static final Pattern STATIC_START =
      Pattern.compile(
          "(?:f30f1efa)?31ed4989d15e4889e24883e4f05054(?:..)*?48(?:c7c7|8d3d).{8}(?:67)?e8");

  private static final int START_BYTES = 64;

  /** The start of the runtime in a module that is all runtime. */
  static final long WHOLE_MODULE = Long.MIN_VALUE;

  private final Symbols symbols;

  /** By block id. Threads that race to fill in an entry write the same value. */
  private final Supplier<@Nullable CodeKind[]> kinds;

  public OwnCode(Recording recording, Symbols symbols) {
    this.symbols = symbols;
    kinds = new Lazy<>(() -> new @Nullable CodeKind[recording.trace().blocks().idLimit()]);
  }

  /** Whether a block is {@link CodeKind#PROGRAM}. It is quick enough to ask of every run. */
  public boolean includes(Block block) {
    return kindOf(block) == CodeKind.PROGRAM;
  }

  public CodeKind kindOf(Block block) {
    @Nullable CodeKind[] known = kinds.get();
    CodeKind kind = known[block.id()];
    if (kind == null) {
      CodeAddress code = symbols.code(block, block.pc());
      kind = code == null ? CodeKind.NONE : code.kind();
      known[block.id()] = kind;
    }
    return kind;
  }

  /** Whether a module is all runtime. This needs only its name. */
  public static boolean isRuntime(@Nullable String module) {
    return module != null && RUNTIME_MODULE.matcher(module).matches();
  }

  /** Of the inlined calls at an address, the innermost own one; or else the innermost. */
  public static SourcePlace innermost(List<SourcePlace> frames) {
    return frames.stream().filter(SourcePlace::isOwn).findFirst().orElse(frames.getFirst());
  }

  /**
   * The depth of a stack's innermost own frame, or else 0. One with source comes first, since a
   * third party's library without it cannot be told from the program.
   */
  public static int depthIn(List<SourcePlace> stack) {
    int withoutSource = -1;
    for (int depth = 0; depth < stack.size(); depth++) {
      if (stack.get(depth).hasOwnSource()) {
        return depth;
      } else if (withoutSource < 0 && stack.get(depth).isOwn()) {
        withoutSource = depth;
      }
    }
    return Math.max(withoutSource, 0);
  }

  static boolean isLibrarySource(SourcePlace place) {
    String file = place.file();
    String function = place.function();
    // Any C++ program may have a namespace "core", so where there is a path, only Rust's names
    // count.
    boolean byName =
        file == null || file.endsWith(".rs") || String.valueOf(function).startsWith("operator ");
    return (file != null && LIBRARY_FILE.matcher(file).find())
        || (byName && function != null && LIBRARY_FUNCTION.matcher(function).matches());
  }

  /**
   * The ELF address from which on a file's code is the runtime's. In a static executable the linker
   * puts libc after the program's objects, starting with the function that {@code _start} calls, so
   * this needs no symbols. In a dynamic one that call is indirect or goes to the PLT.
   */
  static long runtimeStart(MemoryObject object, ObjectFile file, Contents contents) {
    if (isRuntime(Symbols.moduleName(object))) {
      return WHOLE_MODULE;
    }
    byte[] start = new byte[START_BYTES];
    file.offsetOfAddress(file.entry())
        .ifPresent(at -> contents.read(object.id(), at, start, 0, START_BYTES));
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
