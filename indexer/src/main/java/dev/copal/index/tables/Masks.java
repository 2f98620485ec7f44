package dev.copal.index.tables;

import dev.copal.trace.store.ByteReader;
import dev.copal.trace.store.ByteWriter;

/**
 * Sets of 64 things as one word: the bytes of a line, the lines of a page, the segments of a group.
 * Each is stored as a shape, and what the shape needs. Most are one run of ones, whose shape is its
 * length, with its start unless it is empty or full. A few scattered ones are listed, and any other
 * set is the word itself.
 */
final class Masks {
  static final int LINE_BITS = 6;
  static final int PAGE_BITS = 12;
  static final int LAST = Long.SIZE - 1;
  private static final int WORD = Long.SIZE + 1;
  private static final int MOST_LISTED = 4;

  private Masks() {}

  /** The bits from one to another, both included. */
  static long between(int first, int last) {
    return (-1L << first) & (-1L >>> (LAST - last));
  }

  /** The two may be one. Apart, they compress better. */
  static void write(ByteWriter shapes, ByteWriter details, long mask) {
    long lowest = mask & -mask;
    int length = Long.bitCount(mask);
    if (mask == 0 || mask == -1) {
      shapes.unsigned(length);
    } else if (((mask + lowest) & mask) == 0) {
      shapes.unsigned(length);
      details.unsigned(Long.bitCount(lowest - 1));
    } else if (length <= MOST_LISTED) {
      shapes.unsigned(WORD + length);
      for (long left = mask; left != 0; left &= left - 1) {
        details.unsigned(Long.numberOfTrailingZeros(left));
      }
    } else {
      shapes.unsigned(WORD);
      details.word(mask);
    }
  }

  static long read(ByteReader shapes, ByteReader details) {
    int shape = shapes.unsignedInt();
    if (shape == 0 || shape == Long.SIZE) {
      return shape == 0 ? 0 : -1;
    } else if (shape <= WORD) {
      return shape == WORD ? details.word() : between(0, shape - 1) << details.unsignedInt();
    }
    long mask = 0;
    for (int left = shape - WORD; left > 0; left--) {
      mask |= 1L << details.unsignedInt();
    }
    return mask;
  }
}
