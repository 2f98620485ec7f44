package dev.copal.dbt.linux;

import dev.copal.base.linux.Signals;

/** What {@code wait4} reported of a traced thread: a ptrace stop, or the thread's end. */
public record Stop(int tid, int status) {
  /** Why a thread stopped, if it did. */
  public enum Reason {
    /** It is gone. */
    ENDED,
    SYSCALL,
    /** It is about to get a signal. */
    SIGNAL,
    /** It has made a thread or a process. */
    CLONED,
    EXECUTED,
    /** It is about to end. */
    EXITING,
    /** Its process is stopped for job control. */
    GROUP_STOP,
    /** It was interrupted or continued, or is new. */
    TRAPPED
  }

  private static final int STOPPED = 0x7f;
  private static final int SYSCALL_TRAP = Signals.TRAP | 0x80;
  private static final int EVENT_FORK = 1;
  private static final int EVENT_VFORK = 2;
  private static final int EVENT_CLONE = 3;
  private static final int EVENT_EXEC = 4;
  private static final int EVENT_EXIT = 6;

  public Reason reason() {
    if ((status & 0xff) != STOPPED) {
      return Reason.ENDED;
    }
    return switch (status >>> 16) {
      case 0 -> signal() == SYSCALL_TRAP ? Reason.SYSCALL : Reason.SIGNAL;
      case EVENT_FORK, EVENT_VFORK, EVENT_CLONE -> Reason.CLONED;
      case EVENT_EXEC -> Reason.EXECUTED;
      case EVENT_EXIT -> Reason.EXITING;
      default -> Signals.stops(signal()) ? Reason.GROUP_STOP : Reason.TRAPPED;
    };
  }

  /** Whether it has made a child that it now waits for. */
  public boolean isVfork() {
    return status >>> 16 == EVENT_VFORK;
  }

  public boolean isDeath() {
    return reason() == Reason.ENDED || reason() == Reason.EXITING;
  }

  /** The signal of a stop. */
  public int signal() {
    return (status >>> 8) & 0xff;
  }

  /** The signal that ended the thread, or 0. */
  public int fatalSignal() {
    return status & STOPPED;
  }

  public int exitCode() {
    return fatalSignal() == 0 ? signal() : 0;
  }
}
