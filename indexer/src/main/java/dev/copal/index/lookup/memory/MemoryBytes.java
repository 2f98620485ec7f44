package dev.copal.index.lookup.memory;

import java.util.BitSet;

/** Some memory at a time. A byte that is unmapped or not known is 0, and clear in {@code known}. */
@SuppressWarnings("ArrayRecordComponent") // Bulk data, never compared or changed.
public record MemoryBytes(byte[] bytes, BitSet known) {
  public boolean allKnown() {
    return knownPrefix() == bytes.length;
  }

  /** How many bytes are known before the first that is not. */
  public int knownPrefix() {
    return known.nextClearBit(0);
  }

  /** The first 8 bytes at most, zero-extended. */
  public long value() {
    return littleEndian(bytes);
  }

  static long littleEndian(byte[] bytes) {
    long value = 0;
    for (int i = Math.min(bytes.length, Long.BYTES) - 1; i >= 0; i--) {
      value = value << Byte.SIZE | Byte.toUnsignedLong(bytes[i]);
    }
    return value;
  }
}
