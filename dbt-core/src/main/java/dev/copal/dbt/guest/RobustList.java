package dev.copal.dbt.guest;

import dev.copal.trace.Change;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The robust mutexes that a thread holds, which the kernel marks when the thread ends. */
final class RobustList {
  private static final int MOST_ENTRIES = 2048;
  private static final int FUTEX_OFFSET_AT = 8;
  private static final int PENDING_AT = 16;
  private static final int WAITERS = 0x8000_0000;
  private static final int OWNER_DIED = 0x4000_0000;
  private static final int OWNER = OWNER_DIED - 1;
  private static final long POINTER = ~1L;

  private RobustList() {}

  /** To be asked just before the thread ends, since its memory may go with it. */
  static List<Change> writesAtExit(Task task) {
    long head = task.robustListAddress;
    if (head == 0) {
      return List.of();
    }
    GuestMemory memory = task.space().memory;
    Set<Long> entries = new LinkedHashSet<>();
    long entry = memory.readLong(head) & POINTER;
    while (entry != head && entry != 0 && entries.size() < MOST_ENTRIES && entries.add(entry)) {
      entry = memory.readLong(entry) & POINTER;
    }
    entries.add(memory.readLong(head + PENDING_AT) & POINTER);
    entries.remove(0L);
    List<Change> writes = new ArrayList<>();
    for (long held : entries) {
      long address = held + memory.readLong(head + FUTEX_OFFSET_AT);
      int word = memory.readInt(address);
      if ((word & OWNER) == task.tid) {
        ByteBuffer marked = ByteBuffer.allocate(Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        writes.add(
            new Change.MemoryWrite(address, marked.putInt((word & WAITERS) | OWNER_DIED).array()));
      }
    }
    return writes;
  }
}
