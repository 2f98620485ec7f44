package dev.copal.program.heap;

import dev.copal.index.Recording;
import dev.copal.program.names.SourcePlace;
import dev.copal.trace.model.GuestThread;

/**
 * A heap block.
 *
 * @param time the allocator's return
 * @param freeTime the return of {@code free} or {@code realloc}, or {@link Recording#NEVER}
 */
public record Allocation(
    GuestThread thread,
    long address,
    long size,
    long time,
    SourcePlace caller,
    long freeTime,
    SourcePlace freeCaller) {
  public long end() {
    return address + size;
  }

  /** Whether it has been freed just before a tick. */
  public boolean isFreedAt(long when) {
    return freeTime < when;
  }

  /** A block of no bytes still has its own address. */
  boolean holds(long other) {
    return other >= address && other - address < Math.max(size, 1);
  }

  Allocation freed(long when, SourcePlace by) {
    return new Allocation(thread, address, size, time, caller, when, by);
  }
}
