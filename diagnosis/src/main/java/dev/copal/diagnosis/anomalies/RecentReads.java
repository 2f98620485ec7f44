package dev.copal.diagnosis.anomalies;

/**
 * Values that were read and are still in memory, so that a store can be compared with what it
 * replaces. It forgets a read when another takes its slot, and is never out of date.
 */
final class RecentReads {
  private static final int SLOTS = 1 << 16;

  private final long[] addresses = new long[SLOTS];
  private final long[] values = new long[SLOTS];
  private final byte[] sizes = new byte[SLOTS];
  private final long[] generations = new long[SLOTS];
  private long generation = 1;

  /** Only aligned reads of four or eight bytes are kept: smaller ones are mostly text. */
  void note(long address, int size, long value) {
    if ((size == Integer.BYTES || size == Long.BYTES) && (address & (size - 1)) == 0) {
      int slot = slotOf(address);
      addresses[slot] = address;
      values[slot] = value;
      sizes[slot] = (byte) size;
      generations[slot] = generation;
    }
  }

  boolean has(long address, int size) {
    int slot = slotOf(address);
    return generations[slot] == generation && addresses[slot] == address && sizes[slot] == size;
  }

  long valueAt(long address) {
    return values[slotOf(address)];
  }

  void forget(long address, int size) {
    for (long at = address & -Long.BYTES; at < address + size; at += Integer.BYTES) {
      int slot = slotOf(at);
      if (addresses[slot] == at && at + sizes[slot] > address) {
        generations[slot] = 0;
      }
    }
  }

  /** For when the kernel or another process may have written. */
  void forgetAll() {
    generation++;
  }

  private static int slotOf(long address) {
    return (int) (address >>> 2) & (SLOTS - 1);
  }
}
