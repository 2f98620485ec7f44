package dev.copal.index.lookup.memory;

import dev.copal.index.lookup.Tick;

/**
 * One read or write, whole, though it may only overlap the range that was asked about.
 *
 * @param address as its own thread saw it
 * @param askedAddress where its first byte lies in the terms of the range that was asked about. The
 *     two differ after {@code mremap} and through another mapping of shared memory.
 */
@SuppressWarnings("ArrayRecordComponent") // Bulk data, never compared or changed.
public record Access(Tick tick, long address, byte[] bytes, long askedAddress) {
  public long time() {
    return tick.time();
  }

  public int size() {
    return bytes.length;
  }

  /** Its first 8 bytes at most, zero-extended. */
  public long value() {
    return MemoryBytes.littleEndian(bytes);
  }
}
