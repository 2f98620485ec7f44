package dev.copal.diagnosis.shadow;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** Memory outside the Java heap, by address. Compiled code holds such addresses. */
final class Native {
  @SuppressWarnings("restricted")
  private static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

  private Native() {}

  static int getByte(long address) {
    return Byte.toUnsignedInt(ALL.get(ValueLayout.JAVA_BYTE, address));
  }

  static void putByte(long address, int value) {
    ALL.set(ValueLayout.JAVA_BYTE, address, (byte) value);
  }

  static long getLong(long address) {
    return ALL.get(ValueLayout.JAVA_LONG_UNALIGNED, address);
  }

  static void putLong(long address, long value) {
    ALL.set(ValueLayout.JAVA_LONG_UNALIGNED, address, value);
  }

  static void fill(long address, long size, int value) {
    ALL.asSlice(address, size).fill((byte) value);
  }

  static void copy(long from, long to, long size) {
    MemorySegment.copy(ALL, from, ALL, to, size);
  }

  static void copy(byte[] from, int start, long to, int size) {
    MemorySegment.copy(from, start, ALL, ValueLayout.JAVA_BYTE, to, size);
  }
}
