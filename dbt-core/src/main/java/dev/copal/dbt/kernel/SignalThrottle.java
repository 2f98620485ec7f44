package dev.copal.dbt.kernel;

import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.SignalPace;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.SignalInfo;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Keeps a stream of signals from starving a thread. A recorded handler can take longer than a
 * timer's period, and then the next signal is always pending as the handler returns. After a streak
 * of those the thread gets a respite between deliveries: the signal is blocked and stays pending,
 * as if it had come a little later.
 *
 * <p>The guest never sees the changed mask. A respite ends before any call that concerns signals. A
 * signal that a process sent must be handled before any later call returns, so only a timer's
 * respite lasts through other calls.
 */
public final class SignalThrottle {
  /** More than a program would have pending at once. */
  private static final int STREAK = 16;

  private static final long RESPITE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  private final Ptrace ptrace;
  private final Set<Task> resting = new HashSet<>();

  SignalThrottle(Ptrace ptrace) {
    this.ptrace = ptrace;
  }

  /**
   * Decides whether a signal that has come before a thread could make progress has to wait. If so,
   * this blocks it, and the caller has to resume the thread with it, so that the kernel queues it
   * again. A thread that must survive us would keep that mask, so its respite is one stay in the
   * cache, for which the caller has to block the signal.
   */
  public boolean defers(Task task, SignalInfo signal) {
    SignalPace pace = task.pace;
    int number = signal.number();
    // Others' real-time signals would be reordered, and a thread's own must not wait.
    boolean mayWait =
        signal.isTimers()
            || !(signal.isFault()
                || pace.hasSent
                || Signals.isRealTime(number)
                || Signals.stops(number)
                || number == Signals.SYS);
    if (!mayWait
        || (pace.due & Signals.bit(number)) != 0
        || pace.streak < STREAK
        || !pace.atHandler) {
      return false;
    }
    if (ptrace.traceesSurvive()) {
      pace.due |= Signals.bit(number);
      return true;
    }
    if (resting.add(task)) {
      pace.deferredUntil = System.nanoTime() + RESPITE_NANOS;
      pace.onlyTimers = true;
    }
    pace.onlyTimers &= signal.isTimers();
    pace.deferred |= Signals.bit(number);
    ptrace.setBlockedSignals(task.tid, ptrace.blockedSignals(task.tid) | pace.deferred);
    return true;
  }

  public void beforeTurn(Task task) {
    if (task.pace.deferred != 0 && System.nanoTime() - task.pace.deferredUntil >= 0) {
      end(task, true);
    }
  }

  /** Interrupts the calls that have outlasted a respite. Returns the time until another may. */
  public long wakeOverdue() {
    long soonest = Long.MAX_VALUE;
    for (Iterator<Task> tasks = resting.iterator(); tasks.hasNext(); ) {
      Task task = tasks.next();
      long left = task.pace.deferredUntil - System.nanoTime();
      if (left > 0) {
        soonest = Math.min(soonest, left);
      } else if (task.state != Task.RunState.READY) {
        tasks.remove();
        interruptCall(task);
      }
    }
    return soonest;
  }

  /** Gives a stopped thread its own mask back. */
  public void end(Task task) {
    end(task, !task.pace.atHandler);
  }

  /**
   * A respite that another signal's handler has cut short does not count, or two could take turns.
   */
  private void end(Task task, boolean counts) {
    if (task.pace.deferred != 0) {
      unmask(ptrace, task, task.pace.deferred);
      task.pace.due |= counts ? task.pace.deferred : 0;
      task.pace.deferred = 0;
      resting.remove(task);
    }
  }

  /** A new thread has a copy of its parent's mask. */
  static void cloned(Ptrace ptrace, Task parent, Task child) {
    if (parent.pace.deferred != 0) {
      unmask(ptrace, child, parent.pace.deferred);
    }
  }

  void delivering(Task task, SignalInfo signal) {
    SignalPace pace = task.pace;
    long bit = Signals.bit(signal.number());
    boolean afterRespite = (pace.due & bit) != 0 || pace.deferred != 0;
    end(task);
    pace.streak =
        pace.atHandler ? Math.min(pace.streak + 1, STREAK) : afterRespite ? pace.streak : 0;
    pace.atHandler = true;
    pace.due &= ~bit;
    pace.hasSent = false;
  }

  /** At a call's entry stop. */
  void entering(Task task, GuestSyscall call) {
    SignalPace pace = task.pace;
    boolean returnsFromHandler = call.number == Syscall.RT_SIGRETURN;
    boolean aware = concernsSignals(call);
    if (pace.deferred != 0 && aware && !returnsFromHandler) {
      pace.streak = 0; // Whatever this call makes pending is delivered at once.
    }
    // A clone starts again for as long as a signal is pending.
    if (aware || !(pace.onlyTimers || Lifecycle.clones(call))) {
      end(task, !returnsFromHandler);
    }
    pace.atHandler = returnsFromHandler;
    pace.hasSent |= sendsSignal(call);
  }

  private void interruptCall(Task task) {
    try {
      if (task.state == Task.RunState.IN_SYSCALL) {
        ptrace.interrupt(task.tid);
      }
    } catch (Ptrace.Gone _) {
      // Its end is reported next.
    }
  }

  private static void unmask(Ptrace ptrace, Task task, long signals) {
    ptrace.setBlockedSignals(task.tid, ptrace.blockedSignals(task.tid) & ~signals);
  }

  private static boolean sendsSignal(GuestSyscall call) {
    return switch (call.number) {
      case Syscall.KILL,
          Syscall.TKILL,
          Syscall.TGKILL,
          Syscall.RT_SIGQUEUEINFO,
          Syscall.RT_TGSIGQUEUEINFO,
          Syscall.PIDFD_SEND_SIGNAL ->
          true;
      default -> false;
    };
  }

  private static boolean concernsSignals(GuestSyscall call) {
    return switch (call.number) {
      case Syscall.RT_SIGACTION,
          Syscall.RT_SIGPROCMASK,
          Syscall.RT_SIGRETURN,
          Syscall.RT_SIGPENDING,
          Syscall.RT_SIGSUSPEND,
          Syscall.RT_SIGTIMEDWAIT,
          Syscall.SIGALTSTACK,
          Syscall.ALARM,
          Syscall.SETITIMER,
          Syscall.TIMER_SETTIME,
          Syscall.TIMER_DELETE,
          Syscall.EXECVE,
          Syscall.EXECVEAT,
          Syscall.IO_PGETEVENTS,
          Syscall.IO_URING_ENTER ->
          true;
      // These take a mask, or a null pointer.
      case Syscall.PPOLL -> call.arguments[3] != 0;
      case Syscall.EPOLL_PWAIT, Syscall.EPOLL_PWAIT2 -> call.arguments[4] != 0;
      case Syscall.PSELECT6 -> call.arguments[5] != 0;
      default -> call.i386 || sendsSignal(call);
    };
  }
}
