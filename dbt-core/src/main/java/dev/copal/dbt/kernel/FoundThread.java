package dev.copal.dbt.kernel;

import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.Rseq;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Prctl;
import dev.copal.instrument.Layout;
import dev.copal.trace.model.Change;
import java.util.List;

/**
 * Catches up on a thread that was found running when the window opened, and whose earlier system
 * calls we did not see.
 */
public final class FoundThread {

  private FoundThread() {}

  /**
   * Asks the kernel for a thread's clear-tid address and robust list, and unregisters its rseq
   * area. The thread must be stopped outside any call of its own.
   */
  public static void settle(RecorderContext context, Task task, List<Change> changes) {
    task.unsettled = false;
    try (Injector injector = context.injector(task)) {
      long answer = Layout.BRANCH_TARGET;
      if (injector.call(Syscall.PRCTL, Prctl.GET_TID_ADDRESS, answer) == 0) {
        task.clearTidAddress = context.sharedLog().get(answer);
      } else {
        changes.add(
            new Change.Warning(
                "the kernel does not say what it clears when thread " + task.tid + " ends"));
      }
      if (injector.call(Syscall.GET_ROBUST_LIST, 0, answer, Layout.LEAVE_CODE) == 0) {
        task.robustListAddress = context.sharedLog().get(answer);
      }
      Rseq rseq = task.rseq;
      if (rseq != null) {
        rseq.unregister(injector);
        task.space().memory.noteWritten(rseq.address(), rseq.length(), changes);
      }
    }
  }
}
