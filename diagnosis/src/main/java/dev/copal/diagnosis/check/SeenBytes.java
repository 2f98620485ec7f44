package dev.copal.diagnosis.check;

import dev.copal.trace.replay.Effects;
import dev.copal.trace.replay.RecipeStep;
import java.util.Arrays;

/** The bytes from an address on, as far as a function has read them. */
final class SeenBytes {
  /** Unrolled loops do not read in order. */
  private static final int READ_AHEAD = 1024;

  private static final int MOST = 1 << 30;

  private final long start;
  private byte[] bytes = {};
  private int length;

  SeenBytes(long start) {
    this.start = start;
  }

  void note(Effects rows, int row) {
    long offset = rows.address(row) - start;
    int size = rows.size(row);
    if (offset <= -size || offset > length + READ_AHEAD || offset > MOST) {
      return;
    }
    length = Math.max(length, (int) offset + size);
    // An aligned read can start before the string, so there is room in front.
    if (bytes.length < RecipeStep.LARGEST_ACCESS + length) {
      bytes = Arrays.copyOf(bytes, RecipeStep.LARGEST_ACCESS + length + length / 2);
    }
    rows.copyBytes(row, bytes, RecipeStep.LARGEST_ACCESS + (int) offset);
  }

  /** How many characters of a size it has. */
  long count(int unit) {
    return length / unit;
  }

  /** 0 beyond what it has. */
  int at(long index, int unit) {
    int value = 0;
    for (int i = unit - 1; i >= 0 && index < count(unit); i--) {
      value =
          value << Byte.SIZE
              | Byte.toUnsignedInt(bytes[RecipeStep.LARGEST_ACCESS + (int) index * unit + i]);
    }
    return value;
  }
}
