package dev.copal.base.syscalls;

import static dev.copal.base.syscalls.SyscallFact.O_CLOEXEC;

import dev.copal.base.syscalls.SyscallFact.FlagTest;
import dev.copal.base.syscalls.SyscallFact.ForCommand;
import dev.copal.base.syscalls.SyscallFact.MakesDescriptor;
import dev.copal.base.syscalls.SyscallFact.OpensPath;

/** Marks the calls, of all subjects, that return a new descriptor. */
final class NewDescriptors {
  /** MFD_CLOEXEC, FAN_CLOEXEC, and the flags of the calls that set up a mount. */
  private static final int LOWEST_BIT = 1;

  private static final int PERF_FLAG_FD_CLOEXEC = 8;

  /** In place of a descriptor, this makes signalfd return a new one. */
  private static final int NO_DESCRIPTOR = -1;

  private NewDescriptors() {}

  static void addTo(TableBuilder rows) {
    rows.also(new OpensPath(0, SyscallFact.ABSENT), Syscall.CREAT);
    rows.also(new OpensPath(1, 2, true), Syscall.OPENAT2);
    MakesDescriptor inheritable = new MakesDescriptor(FlagTest.NEVER);
    rows.also(
        inheritable, Syscall.ACCEPT, Syscall.EPOLL_CREATE, Syscall.EVENTFD, Syscall.INOTIFY_INIT);
    rows.also(
        new MakesDescriptor(FlagTest.ALWAYS),
        Syscall.PIDFD_OPEN,
        Syscall.PIDFD_GETFD,
        Syscall.IO_URING_SETUP,
        Syscall.MQ_OPEN);
    rows.also(
        flagged(0, O_CLOEXEC),
        Syscall.EPOLL_CREATE1,
        Syscall.INOTIFY_INIT1,
        Syscall.MEMFD_SECRET,
        Syscall.USERFAULTFD);
    rows.also(flagged(1, O_CLOEXEC), Syscall.SOCKET, Syscall.EVENTFD2, Syscall.TIMERFD_CREATE);
    rows.also(
        flagged(2, O_CLOEXEC),
        Syscall.OPEN_BY_HANDLE_AT,
        Syscall.OPEN_TREE,
        Syscall.OPEN_TREE_ATTR);
    rows.also(flagged(3, O_CLOEXEC), Syscall.ACCEPT4);
    rows.also(flagged(0, LOWEST_BIT), Syscall.FANOTIFY_INIT);
    rows.also(flagged(1, LOWEST_BIT), Syscall.MEMFD_CREATE, Syscall.FSOPEN, Syscall.FSMOUNT);
    rows.also(flagged(2, LOWEST_BIT), Syscall.FSPICK);
    rows.also(flagged(4, PERF_FLAG_FD_CLOEXEC), Syscall.PERF_EVENT_OPEN);
    rows.also(new ForCommand(0, NO_DESCRIPTOR, inheritable), Syscall.SIGNALFD);
    rows.also(new ForCommand(0, NO_DESCRIPTOR, flagged(3, O_CLOEXEC)), Syscall.SIGNALFD4);
  }

  private static MakesDescriptor flagged(int argument, int closeOnExec) {
    return new MakesDescriptor(FlagTest.flag(argument, closeOnExec));
  }
}
