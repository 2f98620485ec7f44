package dev.copal.program.names;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Tells the code of libc, the loader and the C++ and Rust standard libraries from a program's own.
 */
public final class Runtimes {
  private static final Pattern RUNTIME_MODULE =
      Pattern.compile("(libc|libstdc\\+\\+|libc\\+\\+(abi)?|libgcc_s|libstd-\\w+|ld-.*)\\.so.*");

  /** For runtimes that are linked in, inlined or instantiated in the program. */
  private static final Pattern RUNTIME_FUNCTION =
      Pattern.compile(
          "operator (new|delete).*|<*&?(std|__gnu_cxx|alloc|core|hashbrown|__rustc)::.*"
              + "|<*(gimli|addr2line|miniz_oxide)::.*"
              + "|<\\w+ as (std|alloc|core)::.*|__(rust|rdl|rg|cxa)_.*"
              + "|(__)?(strn?dup|wcsdup|v?asprintf|vasprintf_internal|getline|getdelim)");

  private static final Pattern RUNTIME_FILE =
      Pattern.compile(".*/include/(.+/)?c\\+\\+/.*|/rustc/.*|/rust/deps/.*|/usr/src/rustc-.*");

  private Runtimes() {}

  public static boolean includeModule(@Nullable String module) {
    return matches(RUNTIME_MODULE, module);
  }

  public static boolean include(SourcePlace place) {
    return includeModule(place.module())
        || matches(RUNTIME_FUNCTION, place.function())
        || matches(RUNTIME_FILE, place.file());
  }

  private static boolean matches(Pattern pattern, @Nullable String text) {
    return text != null && pattern.matcher(text).matches();
  }
}
