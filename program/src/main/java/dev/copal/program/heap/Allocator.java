package dev.copal.program.heap;

import dev.copal.program.calls.Call;
import dev.copal.program.calls.Callee;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The functions that make and free blocks, and what their arguments mean. */
public enum Allocator {
  MALLOC,
  CALLOC,
  REALLOC,
  REALLOCARRAY,
  POSIX_MEMALIGN,
  ALIGNED_ALLOC,
  MEMALIGN,
  VALLOC,
  PVALLOC,
  FREE,
  CFREE,
  FREE_SIZED,
  FREE_ALIGNED_SIZED;

  private static final Map<String, Allocator> BY_NAME = new HashMap<>();

  static {
    for (Allocator allocator : values()) {
      String name = allocator.name().toLowerCase(Locale.ROOT);
      BY_NAME.put(name, allocator);
      BY_NAME.put("__libc_" + name, allocator);
    }
  }

  static @Nullable Allocator of(Callee callee) {
    return BY_NAME.get(callee.name());
  }

  public static @Nullable Allocator named(String function) {
    return BY_NAME.get(function);
  }

  /** Whether its first argument is a block, which it may free. */
  public boolean takesBlock() {
    return onlyFrees() || this == REALLOC || this == REALLOCARRAY;
  }

  boolean onlyFrees() {
    return this == FREE || this == CFREE || this == FREE_SIZED || this == FREE_ALIGNED_SIZED;
  }

  /** The bytes asked for, or -1 if their number overflows. */
  long size(Call call) {
    return switch (this) {
      case MALLOC, VALLOC, PVALLOC -> call.argument(0);
      case REALLOC, ALIGNED_ALLOC, MEMALIGN -> call.argument(1);
      case POSIX_MEMALIGN -> call.argument(2);
      case CALLOC -> product(call.argument(0), call.argument(1));
      case REALLOCARRAY -> product(call.argument(1), call.argument(2));
      case FREE, CFREE, FREE_SIZED, FREE_ALIGNED_SIZED -> 0;
    };
  }

  /** The block that a call which returned has freed, or 0. A failed realloc keeps its block. */
  long freed(Call call) {
    boolean frees = onlyFrees() || (takesBlock() && (call.result() != 0 || size(call) == 0));
    return frees ? call.argument(0) : 0;
  }

  private static long product(long count, long size) {
    return Math.unsignedMultiplyHigh(count, size) == 0 ? count * size : -1;
  }
}
