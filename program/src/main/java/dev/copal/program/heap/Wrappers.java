package dev.copal.program.heap;

import dev.copal.program.names.ShortNames;
import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.dwarf.FunctionScope;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Recognises the program's own functions that only pass a request on to the allocator, as {@code
 * xmalloc} does. A constructor such as {@code new_node} is not one: it is what wanted the block.
 */
final class Wrappers {
  private static final Pattern ALLOCATES =
      Pattern.compile(
          "(?i)\\w*(malloc|[cz]alloc|realloc|memalign|(str|mem|wcs)n?dup|asprintf)\\w*|operator"
              + " new.*|(do_)?allocate");
  private static final Pattern FREES = Pattern.compile("xfree|operator delete.*|(do_)?deallocate");
  private static final String FREE = "free";

  /** What a function's name and declaration allow it to be. */
  enum Kind {
    NONE,
    /** A wrapper in those calls that return the block. */
    IF_RETURNED,
    ALWAYS
  }

  private Wrappers() {}

  /** An inlined function has no result to look at, so its name and its type must both fit. */
  static Kind kindOf(
      @Nullable String function, @Nullable FunctionScope scope, boolean inlined, ObjectFile file) {
    String name = function == null ? "" : unqualified(function);
    if (FREES.matcher(name).matches() || (name.endsWith(FREE) && hasMalloc(name, file))) {
      return Kind.ALWAYS;
    }
    boolean named = isNamedLikeAnAllocator(name);
    boolean declared = scope != null && scope.turnsSizeIntoMemory();
    if (!inlined) {
      return named || declared ? Kind.IF_RETURNED : Kind.NONE;
    }
    boolean fits =
        named
            ? scope != null && scope.returnsPointer()
            : declared && name.toLowerCase(Locale.ROOT).contains("alloc");
    return fits ? Kind.ALWAYS : Kind.NONE;
  }

  static boolean isNamedLikeAnAllocator(String function) {
    return ALLOCATES.matcher(unqualified(function)).matches();
  }

  /** {@code g_free} goes with {@code g_malloc}, whereas {@code list_free} is a destructor. */
  private static boolean hasMalloc(String name, ObjectFile file) {
    String prefix = name.substring(0, name.length() - FREE.length());
    return !prefix.isEmpty() && !file.symbolsNamed(prefix + "malloc").isEmpty();
  }

  private static String unqualified(String function) {
    String name = ShortNames.of(function);
    return name.substring(name.lastIndexOf(':') + 1);
  }
}
