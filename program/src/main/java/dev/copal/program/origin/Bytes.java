package dev.copal.program.origin;

import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.memory.MemoryBytes;
import java.util.BitSet;

/** Reads the bytes of registers, and turns bytes into little-endian numbers. */
final class Bytes {
  private Bytes() {}

  static long littleEndian(byte[] bytes) {
    return new MemoryBytes(bytes, new BitSet()).value();
  }

  static byte[] in(ThreadState state, Place.InRegister place) {
    byte[] bytes = new byte[place.size()];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = in(state, Cell.first(place).plus(i));
    }
    return bytes;
  }

  static byte in(ThreadState state, Cell cell) {
    long word = cell.slot() == Place.RIP.slot() ? state.rip() : state.slots()[cell.slot()];
    return (byte) (word >>> (cell.position() % Long.BYTES * Byte.SIZE));
  }
}
