package dev.copal.dbt.guest;

import dev.copal.dbt.linux.Proc;
import dev.copal.trace.model.Change;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The robust mutexes that a thread holds, which the kernel marks when it exits or execs. */
public final class RobustList {
  private static final int MOST_ENTRIES = 2048;
  private static final int HEAD_BYTES = 24;
  private static final int FUTEX_OFFSET_AT = 8;
  private static final int PENDING_AT = 16;
  private static final int WAITERS = 0x8000_0000;
  private static final int OWNER_DIED = 0x4000_0000;
  private static final int OWNER = OWNER_DIED - 1;
  private static final long POINTER = ~1L;

  private final GuestMemory memory;
  private final int owner;
  private final List<Change> writes = new ArrayList<>();

  private RobustList(GuestMemory memory, int owner) {
    this.memory = memory;
    this.owner = owner;
  }

  /**
   * What the kernel will write as a thread ends. Call it just before that, since the memory may go
   * with the thread.
   */
  static List<Change> writesAtExit(Task task) {
    return writes(task, task.tid);
  }

  /** The same, at the entry of an exec. The thread has its process's id before the kernel looks. */
  public static List<Change> writesAtExec(Task task) {
    return writes(task, task.process.pid);
  }

  private static List<Change> writes(Task task, int tid) {
    long head = task.robustListAddress;
    GuestMemory memory = task.space().memory;
    if (head == 0 || memory.read(head, HEAD_BYTES).length < HEAD_BYTES) {
      return List.of();
    }
    long first = memory.readLong(head) & POINTER;
    long pending = memory.readLong(head + PENDING_AT) & POINTER;
    if (first == head && pending == 0) {
      return List.of();
    }
    // A mutex has its owner's id as the owner knows it, in its own pid namespace.
    RobustList list = new RobustList(memory, Proc.namespaceTids(tid).getLast());
    list.walk(head, first, pending);
    return list.writes;
  }

  /** Like the kernel, it gives up at the first link or mutex that is damaged. */
  private void walk(long head, long first, long pending) {
    long offset = memory.readLong(head + FUTEX_OFFSET_AT);
    Set<Long> seen = new HashSet<>();
    for (long entry = first; entry != head && seen.size() < MOST_ENTRIES && seen.add(entry); ) {
      if ((entry != pending && !mark(entry + offset))
          || memory.read(entry, Long.BYTES).length < Long.BYTES) {
        return;
      }
      entry = memory.readLong(entry) & POINTER;
    }
    if (pending != 0) {
      mark(pending + offset);
    }
  }

  /**
   * Notes that a mutex gets FUTEX_OWNER_DIED, if the thread owns it. Returns false if the kernel
   * could not reach the mutex.
   */
  private boolean mark(long address) {
    if (address % Integer.BYTES != 0 || memory.read(address, Integer.BYTES).length == 0) {
      return false;
    }
    int word = memory.readInt(address);
    if ((word & OWNER) != owner) {
      return true;
    } else if (memory.writable(address, Integer.BYTES) == 0) {
      return false;
    }
    ByteBuffer marked = ByteBuffer.allocate(Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    writes.add(
        new Change.MemoryWrite(address, marked.putInt((word & WAITERS) | OWNER_DIED).array()));
    return true;
  }
}
