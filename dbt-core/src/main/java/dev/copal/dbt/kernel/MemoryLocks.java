package dev.copal.dbt.kernel;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Limits;
import dev.copal.dbt.linux.Proc;
import dev.copal.instrument.Layout;
import java.util.List;

/**
 * Keeps our memory from counting against the guest's limit on locked memory. {@code mlockall} would
 * lock the log and the code cache too, which are far beyond an ordinary user's limit.
 */
final class MemoryLocks {
  private static final int MCL_CURRENT = 1;
  private static final int MCL_FUTURE = 2;
  private static final int MCL_ONFAULT = 4;
  private static final int MLOCK_ONFAULT = 1;

  private MemoryLocks() {}

  /**
   * A call's result. If {@code mlockall} failed only because of us, it is first done piece by
   * piece.
   */
  static long corrected(RecorderContext context, Task task, GuestSyscall call, long result) {
    if (call.number != Syscall.MLOCKALL || result != Errno.ENOMEM) {
      return result;
    }
    // [vsyscall] has a negative address, and is not the process's own.
    List<Proc.Region> own =
        Proc.maps(task.tid).stream()
            .filter(region -> region.start() >= 0 && !Layout.overlaps(region.start(), region.end()))
            .toList();
    long bytes = own.stream().mapToLong(region -> region.end() - region.start()).sum();
    if (bytes > Limits.soft(task.process.pid, Limits.LOCKED_MEMORY)) {
      return result;
    }
    int flags = call.intArgument(0);
    try (Injector injector = context.injector(task)) {
      for (Proc.Region region : own) {
        // As in mlockall, it does not matter if some pages cannot be brought in.
        long locked =
            injector.call(
                Syscall.MLOCK2,
                region.start(),
                region.end() - region.start(),
                (flags & MCL_ONFAULT) != 0 ? MLOCK_ONFAULT : 0);
        if (locked == Errno.EPERM) {
          return result;
        }
      }
      return (flags & MCL_FUTURE) == 0 ? 0 : injector.call(Syscall.MLOCKALL, flags & ~MCL_CURRENT);
    }
  }
}
