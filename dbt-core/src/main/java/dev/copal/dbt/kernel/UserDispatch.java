package dev.copal.dbt.kernel;

import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Dispatch;
import dev.copal.dbt.linux.Prctl;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.instrument.Layout;

/**
 * Syscall user dispatch for a recorded thread. The kernel decides by where a call comes from, and
 * all of them come from the code cache. So it is given a selector of ours, which normally allows
 * every call. We apply the guest's own rule, and set that selector for a call that must be turned
 * away, so that the kernel raises the signal as it would have.
 */
public final class UserDispatch {
  /**
   * Stands for a selector that cannot be read. The kernel kills the process for that, as it does
   * for this invalid value.
   */
  private static final byte UNREADABLE = -1;

  private UserDispatch() {}

  /** At the entry of the guest's {@code prctl}. One that the kernel will refuse is left alone. */
  static void prepare(GuestSyscall call, Registers real) {
    Dispatch wanted = settingOf(call);
    if (wanted.isValid()) {
      Dispatch ours = standIn(wanted.mode());
      real.setArguments(
          call.arguments[0], ours.mode(), ours.offset(), ours.length(), ours.selector());
    }
  }

  static void returned(Task task, GuestSyscall call, long result) {
    if (result == 0) {
      task.dispatch = settingOf(call).mode() == Dispatch.OFF ? null : settingOf(call);
    }
  }

  /** What the selector has to be for a thread's call, which returns to this address. */
  static byte selectorFor(Task task, long nextPc) {
    Dispatch dispatch = task.dispatch;
    if (dispatch == null || !dispatch.covers(nextPc)) {
      return Dispatch.ALLOW;
    } else if (dispatch.selector() == 0) {
      return Dispatch.BLOCK;
    }
    byte[] selector = task.space().memory.read(dispatch.selector(), 1);
    return selector.length == 0 ? UNREADABLE : selector[0];
  }

  /** For a thread that ran natively, once it has our memory. */
  public static void adopt(Ptrace ptrace, Task task) {
    task.dispatch = ptrace.dispatch(task.tid);
    if (task.dispatch != null) {
      ptrace.setDispatch(task.tid, standIn(Dispatch.EXCLUSIVE));
    }
  }

  /** Gives a thread its own setting back. It can make no call of ours after that. */
  public static void restore(Task task, Injector injector) {
    Dispatch own = task.dispatch;
    if (own != null) {
      injector.call(
          Syscall.PRCTL,
          Prctl.SET_SYSCALL_USER_DISPATCH,
          own.mode(),
          own.offset(),
          own.length(),
          own.selector());
      task.dispatch = null;
    }
  }

  /** It has the guest's mode, so that a kernel which lacks that refuses it. */
  private static Dispatch standIn(long mode) {
    return mode == Dispatch.INCLUSIVE
        ? new Dispatch(mode, Layout.CODE, Layout.CODE_BYTES, Layout.DISPATCH_SELECTOR)
        : new Dispatch(mode, 0, 0, Layout.DISPATCH_SELECTOR);
  }

  private static Dispatch settingOf(GuestSyscall call) {
    return new Dispatch(call.arguments[1], call.arguments[2], call.arguments[3], call.arguments[4]);
  }
}
