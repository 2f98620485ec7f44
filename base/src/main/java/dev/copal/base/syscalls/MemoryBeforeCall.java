package dev.copal.base.syscalls;

/**
 * A copy of some memory as it was at a call's entry, to be compared at its exit. It is for calls
 * whose arguments and result do not say whether, or how far, they wrote. Comparing never misses a
 * changed byte, but it can miss a write of equal bytes.
 */
final class MemoryBeforeCall {
  /** Bounds the cost of a call that passes a huge buffer. */
  static final int LIMIT = 1 << 20;

  private final long address;
  private final byte[] before;
  private final boolean partial;

  MemoryBeforeCall(CallerMemory memory, long address, long length) {
    this.address = address;
    before = memory.bytes(address, Math.clamp(length, 0, LIMIT));
    partial = before.length == LIMIT && length > LIMIT;
  }

  /** The length of the shortest prefix that holds every change among the first bytes. */
  int changedPrefix(CallerMemory memory, long within) {
    byte[] after = memory.bytes(address, Math.clamp(within, 0, before.length));
    int end = after.length;
    while (end > 0 && after[end - 1] == before[end - 1]) {
      end--;
    }
    return end;
  }

  /** Reports all of a field if any of it changed. */
  void reportWhole(Outcome out) {
    if (changedPrefix(out.memory(), before.length) > 0) {
      out.wrote(address, before.length);
    }
  }

  /** Reports an array that is filled from its start, through the last element that changed. */
  void reportPrefix(Outcome out, int elementSize) {
    int elements = Math.ceilDiv(changedPrefix(out.memory(), before.length), elementSize);
    out.wrote(address, (long) elements * elementSize);
    if (partial) {
      out.markIncomplete();
    }
  }
}
