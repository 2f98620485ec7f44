package dev.copal.dbt.window;

import dev.copal.base.syscalls.Futex;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Registers;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Knows which system call a thread is in. Once a wait with a timeout has been interrupted, the
 * kernel goes on with it as {@code restart_syscall}, which does not say what it will write.
 */
final class InterruptedCalls {

  private static final int LAST_CLOCK = 15;
  private static final int MOST_DESCRIPTORS = 1 << 20;
  private static final int POLLFD_BYTES = 8;
  private static final int TIMESPEC_BYTES = 16;
  private static final long NANOS_IN_SECOND = 1_000_000_000;

  private final Map<Task, Long> latest = new HashMap<>();

  /** Starts afresh, with the calls that these threads were in while they were recorded. */
  void takeOver(Collection<Task> tasks) {
    latest.clear();
    for (Task task : tasks) {
      if (task.call != null && !task.call.i386) {
        note(task, task.call.number);
      }
    }
  }

  /** For each stop of a thread. */
  void note(Task task, long number) {
    if (number != Syscall.RESTART_SYSCALL) {
      latest.put(task, number);
    }
  }

  void forget(Task task) {
    latest.remove(task);
  }

  long numberOf(Task task, Registers registers, GuestMemory memory) {
    if (registers.syscallNumber() != Syscall.RESTART_SYSCALL) {
      return registers.syscallNumber();
    }
    Long seen = latest.get(task);
    return seen != null ? seen : guess(registers.arguments(), memory);
  }

  /**
   * For a call that was interrupted before we came, as by an earlier attach. Only four restart in
   * this way, and their arguments are still there. If those fit more than one, it stays unknown.
   */
  private static long guess(long[] arguments, GuestMemory memory) {
    int clock = (int) arguments[0];
    List<Integer> fitting = new ArrayList<>();
    boolean startsWithAddress = memory.read(arguments[0], 1).length > 0;
    if (!startsWithAddress && clock <= LAST_CLOCK && isTime(arguments[2], memory)) {
      fitting.add(Syscall.CLOCK_NANOSLEEP);
    }
    if (startsWithAddress && Futex.waits(arguments) && isTime(arguments[3], memory)) {
      fitting.add(Syscall.FUTEX);
    }
    if (isTime(arguments[0], memory)
        && (arguments[1] == 0 || memory.read(arguments[1], 1).length > 0)) {
      fitting.add(Syscall.NANOSLEEP);
    }
    if (arePolled(arguments[0], (int) arguments[1], memory)) {
      fitting.add(Syscall.POLL);
    }
    return fitting.size() == 1 ? fitting.getFirst() : Syscall.RESTART_SYSCALL;
  }

  private static boolean isTime(long address, GuestMemory memory) {
    return memory.read(address, TIMESPEC_BYTES).length == TIMESPEC_BYTES
        && memory.readLong(address) >= 0
        && Long.compareUnsigned(memory.readLong(address + Long.BYTES), NANOS_IN_SECOND) < 0;
  }

  /** An interrupted poll has cleared each entry's last field, the events that have come. */
  private static boolean arePolled(long address, int count, GuestMemory memory) {
    if (count <= 0 || count > MOST_DESCRIPTORS) {
      return false;
    }
    ByteBuffer entries = ByteBuffer.wrap(memory.read(address, count * POLLFD_BYTES));
    return entries.limit() == count * POLLFD_BYTES
        && IntStream.rangeClosed(1, count)
            .allMatch(i -> entries.getShort(i * POLLFD_BYTES - Short.BYTES) == 0);
  }
}
