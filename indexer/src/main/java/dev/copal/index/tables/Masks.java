package dev.copal.index.tables;

import dev.copal.trace.store.ByteReader;
import dev.copal.trace.store.ByteWriter;

/**
 * Sets of 64 things as one word: the bytes of a line, the lines of a page, the segments of a group.
 * Most are one run of ones, which is stored as its length and then, unless it is empty or full, its
 * start. Any other is {@link #SCATTERED} and then the word.
 */
final class Masks {
  static final int LINE_BITS = 6;
  static final int PAGE_BITS = 12;
  static final int LAST = Long.SIZE - 1;
  private static final int SCATTERED = Long.SIZE + 1;

  private Masks() {}

  /** The bits from one to another, both included. */
  static long between(int first, int last) {
    return (-1L << first) & (-1L >>> (LAST - last));
  }

  static void write(ByteWriter out, long mask) {
    int start = Long.numberOfTrailingZeros(mask);
    int length = Long.bitCount(mask);
    if (mask == 0 || mask == -1) {
      out.unsigned(length);
    } else if (mask == between(start, start + length - 1)) {
      out.unsigned(length);
      out.unsigned(start);
    } else {
      out.unsigned(SCATTERED);
      out.signed(mask);
    }
  }

  static long read(ByteReader in) {
    int length = in.unsignedInt();
    return switch (length) {
      case 0 -> 0;
      case Long.SIZE -> -1;
      case SCATTERED -> in.signed();
      default -> between(0, length - 1) << in.unsignedInt();
    };
  }
}
