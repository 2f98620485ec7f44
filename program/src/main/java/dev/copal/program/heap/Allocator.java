package dev.copal.program.heap;

import dev.copal.program.calls.Call;
import dev.copal.program.calls.Callee;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.IntToLongFunction;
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
  FREE_ALIGNED_SIZED,
  MALLOCX,
  RALLOCX,
  DALLOCX,
  SDALLOCX;

  /** The flag by which jemalloc is asked for zeros. */
  private static final int MALLOCX_ZERO = 0x40;

  private static final Map<String, Allocator> BY_NAME = new HashMap<>();

  static {
    for (Allocator allocator : values()) {
      String name = allocator.name().toLowerCase(Locale.ROOT);
      for (String prefix : List.of("", "__libc_", "je_", "_rjem_")) {
        BY_NAME.put(prefix + name, allocator);
      }
    }
  }

  static @Nullable Allocator of(Callee callee) {
    return BY_NAME.get(callee.name());
  }

  public static boolean isNamed(String name) {
    return named(name) != null;
  }

  public static @Nullable Allocator named(String function) {
    return BY_NAME.get(function);
  }

  /** Whether its first argument is a block, which it may free. */
  public boolean takesBlock() {
    return onlyFrees() || this == REALLOC || this == REALLOCARRAY || this == RALLOCX;
  }

  public boolean onlyFrees() {
    return switch (this) {
      case FREE, CFREE, FREE_SIZED, FREE_ALIGNED_SIZED, DALLOCX, SDALLOCX -> true;
      default -> false;
    };
  }

  /** Whether the new bytes of its block are zeros. */
  public boolean zeroes(IntToLongFunction argument) {
    return switch (this) {
      case CALLOC -> true;
      case MALLOCX -> (argument.applyAsLong(1) & MALLOCX_ZERO) != 0;
      case RALLOCX -> (argument.applyAsLong(2) & MALLOCX_ZERO) != 0;
      default -> false;
    };
  }

  /** The bytes asked for, or -1 if their number overflows. */
  public long size(IntToLongFunction argument) {
    return switch (this) {
      case MALLOC, VALLOC, PVALLOC, MALLOCX -> argument.applyAsLong(0);
      case REALLOC, ALIGNED_ALLOC, MEMALIGN, RALLOCX -> argument.applyAsLong(1);
      case POSIX_MEMALIGN -> argument.applyAsLong(2);
      case CALLOC -> product(argument.applyAsLong(0), argument.applyAsLong(1));
      case REALLOCARRAY -> product(argument.applyAsLong(1), argument.applyAsLong(2));
      case FREE, CFREE, FREE_SIZED, FREE_ALIGNED_SIZED, DALLOCX, SDALLOCX -> 0;
    };
  }

  long size(Call call) {
    return size(call::argument);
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
