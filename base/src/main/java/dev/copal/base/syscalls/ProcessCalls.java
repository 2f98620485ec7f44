package dev.copal.base.syscalls;

import static dev.copal.base.linux.Errno.E2BIG;
import static dev.copal.base.linux.Errno.ENOMEM;
import static dev.copal.base.syscalls.Rules.NOTHING;
import static dev.copal.base.syscalls.Rules.UNKNOWN;
import static dev.copal.base.syscalls.Rules.all;
import static dev.copal.base.syscalls.Rules.always;
import static dev.copal.base.syscalls.Rules.changedPrefix;
import static dev.copal.base.syscalls.Rules.elements;
import static dev.copal.base.syscalls.Rules.field;
import static dev.copal.base.syscalls.Rules.fixed;
import static dev.copal.base.syscalls.Rules.given;
import static dev.copal.base.syscalls.Rules.headed;
import static dev.copal.base.syscalls.Rules.ifChanged;
import static dev.copal.base.syscalls.Rules.ifPositive;
import static dev.copal.base.syscalls.Rules.scattered;
import static dev.copal.base.syscalls.Rules.sized;
import static dev.copal.base.syscalls.Rules.when;
import static dev.copal.base.syscalls.Sizes.INT;
import static dev.copal.base.syscalls.Sizes.LONG;
import static dev.copal.base.syscalls.Sizes.PAGE;
import static dev.copal.base.syscalls.Sizes.RLIMIT;
import static dev.copal.base.syscalls.Sizes.RUSAGE;
import static dev.copal.base.syscalls.Sizes.TIMESPEC;
import static dev.copal.base.syscalls.Sizes.USER_DESC;

import dev.copal.base.syscalls.SyscallFact.Trait;
import java.nio.ByteBuffer;

/** Processes, their credentials, scheduling and memory. */
final class ProcessCalls {
  private static final int CLONE_PIDFD = 0x1000;
  private static final int CLONE_PARENT_SETTID = 0x100000;
  private static final int CLONE_ARGS_PIDFD = 8;
  private static final int CLONE_ARGS_PARENT_TID = 24;
  private static final int WNOHANG = 1;
  private static final int SIGINFO_PID = 16;
  private static final int CAPABILITY_VERSION_1 = 0x19980330;
  private static final int CAPABILITY_DATA = 3 * INT;

  private ProcessCalls() {}

  static void addTo(TableBuilder rows) {
    rows.add(
        call -> cloned(call, call.word(0), call.word(2), call.word(2)),
        Trait.GIVES_ID,
        Syscall.CLONE);
    rows.add(ProcessCalls::clone3, Trait.GIVES_ID, Syscall.CLONE3);
    rows.add(
        NOTHING,
        Trait.GIVES_ID,
        Syscall.FORK,
        Syscall.VFORK,
        Syscall.SET_TID_ADDRESS,
        Syscall.GETPID,
        Syscall.GETPPID,
        Syscall.GETTID,
        Syscall.GETPGRP,
        Syscall.GETPGID,
        Syscall.GETSID);
    rows.add(NOTHING, Trait.ENDS_THREAD, Syscall.EXIT);
    rows.add(NOTHING, Trait.ENDS_PROCESS, Syscall.EXIT_GROUP);
    rows.add(all(ifPositive(1, INT), ifPositive(3, RUSAGE)), Syscall.WAIT4);
    // Whatever the result: si_signo, si_errno and si_code; si_pid, si_uid and si_status.
    rows.add(
        all(
            always(2, 3 * INT),
            field(2, SIGINFO_PID, always(2, 3 * INT)),
            ProcessCalls::waitidUsage),
        Syscall.WAITID);
    rows.add(all(fixed(1, LONG), fixed(2, LONG)), Syscall.GET_ROBUST_LIST);
    rows.add(fixed(0, USER_DESC), Syscall.GET_THREAD_AREA);
    rows.add(ifChanged(0, INT), Syscall.SET_THREAD_AREA);
    // The kernel updates a registered area at any time.
    rows.add(when(Outcome::succeeded, UNKNOWN), Syscall.RSEQ);
    rows.add(
        NOTHING,
        Syscall.EXECVE,
        Syscall.EXECVEAT,
        Syscall.SET_ROBUST_LIST,
        Syscall.UNSHARE,
        Syscall.SETNS,
        Syscall.PERSONALITY,
        Syscall.KCMP,
        Syscall.PIDFD_OPEN,
        Syscall.PIDFD_GETFD,
        Syscall.PROCESS_MRELEASE,
        Syscall.SETPGID,
        Syscall.SETSID);

    rows.add(elements(1, 0, INT), Syscall.GETGROUPS);
    rows.add(
        all(fixed(0, INT), fixed(1, INT), fixed(2, INT)), Syscall.GETRESUID, Syscall.GETRESGID);
    // An unknown version in the header is replaced with the kernel's own.
    rows.add(all(ifChanged(0, INT), sized(1, ProcessCalls::capabilitiesSize)), Syscall.CAPGET);
    rows.add(ifChanged(0, INT), Syscall.CAPSET);
    rows.add(
        NOTHING,
        Syscall.GETUID,
        Syscall.GETEUID,
        Syscall.GETGID,
        Syscall.GETEGID,
        Syscall.SETUID,
        Syscall.SETGID,
        Syscall.SETREUID,
        Syscall.SETREGID,
        Syscall.SETRESUID,
        Syscall.SETRESGID,
        Syscall.SETFSUID,
        Syscall.SETFSGID,
        Syscall.SETGROUPS);

    rows.add(fixed(1, RLIMIT), Syscall.GETRLIMIT);
    rows.add(fixed(3, RLIMIT), Syscall.PRLIMIT64);
    rows.add(fixed(1, RUSAGE), Trait.READS_CLOCK, Syscall.GETRUSAGE);
    rows.add(fixed(1, INT), Syscall.SCHED_GETPARAM);
    rows.add(fixed(1, TIMESPEC), Syscall.SCHED_RR_GET_INTERVAL);
    rows.add(elements(2, 1, 1), Syscall.SCHED_GETAFFINITY);
    // The first field is the size filled in. Since Linux 6.13 the rest of the room is cleared.
    rows.add(
        all(headed(1, 0, 0, 1), changedPrefix(1, 1, call -> Math.min(call.unsigned(2), PAGE))),
        Syscall.SCHED_GETATTR);
    rows.add(when(out -> out.failedWith(E2BIG), always(1, INT)), Syscall.SCHED_SETATTR);
    rows.add(all(fixed(0, INT), fixed(1, INT)), Syscall.GETCPU);
    rows.add(
        NOTHING,
        Syscall.SETRLIMIT,
        Syscall.GETPRIORITY,
        Syscall.SETPRIORITY,
        Syscall.IOPRIO_GET,
        Syscall.IOPRIO_SET,
        Syscall.SCHED_YIELD,
        Syscall.SCHED_SETPARAM,
        Syscall.SCHED_SETSCHEDULER,
        Syscall.SCHED_GETSCHEDULER,
        Syscall.SCHED_GET_PRIORITY_MAX,
        Syscall.SCHED_GET_PRIORITY_MIN,
        Syscall.SCHED_SETAFFINITY,
        Syscall.MEMBARRIER,
        Syscall.RSEQ_SLICE_YIELD);

    rows.add(scattered(1, 2), Syscall.PROCESS_VM_READV);
    // It stops at the first hole, having answered for the pages before it.
    rows.add(
        all(
            sized(2, ProcessCalls::pages),
            when(out -> out.failedWith(ENOMEM), changedPrefix(2, 1, ProcessCalls::pages))),
        Syscall.MINCORE);
    rows.add(ProcessCalls::movePages, Syscall.MOVE_PAGES);
    rows.add(all(fixed(0, INT), sized(1, ProcessCalls::nodeMaskSize)), Syscall.GET_MEMPOLICY);
    rows.add(
        NOTHING,
        Syscall.BRK,
        Syscall.MMAP,
        Syscall.MUNMAP,
        Syscall.MREMAP,
        Syscall.MPROTECT,
        Syscall.MADVISE,
        Syscall.PROCESS_MADVISE,
        Syscall.MSYNC,
        Syscall.MSEAL,
        Syscall.REMAP_FILE_PAGES,
        Syscall.MAP_SHADOW_STACK,
        Syscall.MLOCK,
        Syscall.MLOCK2,
        Syscall.MUNLOCK,
        Syscall.MLOCKALL,
        Syscall.MUNLOCKALL,
        Syscall.PKEY_MPROTECT,
        Syscall.PKEY_ALLOC,
        Syscall.PKEY_FREE,
        Syscall.MBIND,
        Syscall.SET_MEMPOLICY,
        Syscall.SET_MEMPOLICY_HOME_NODE,
        Syscall.MIGRATE_PAGES,
        Syscall.PROCESS_VM_WRITEV,
        Syscall.USERFAULTFD);
  }

  private static Rule.Effect clone3(Invocation call) {
    ByteBuffer arguments = call.memory().struct(call.word(0), CLONE_ARGS_PARENT_TID + LONG);
    return cloned(
        call,
        arguments.getLong(0),
        arguments.getLong(CLONE_ARGS_PIDFD),
        arguments.getLong(CLONE_ARGS_PARENT_TID));
  }

  /** The descriptor is stored before the last checks, so a failure can leave it there. */
  private static Rule.Effect cloned(Invocation call, long flags, long pidfd, long parentTid) {
    Rule descriptor = all(ifPositive(1, INT), when(out -> !out.succeeded(), ifChanged(1, INT)));
    return all(
            given(_ -> (flags & CLONE_PIDFD) != 0, descriptor),
            given(_ -> (flags & CLONE_PARENT_SETTID) != 0, ifPositive(2, INT)))
        .enter(call.with(1, pidfd).with(2, parentTid));
  }

  /** Usage is stored only if a child was found, which under WNOHANG only the siginfo tells. */
  private static Rule.Effect waitidUsage(Invocation call) {
    long information = call.word(2);
    Rule usage;
    if (!call.hasFlag(3, WNOHANG)) {
      usage = fixed(4, RUSAGE);
    } else if (information != 0) {
      usage =
          when(out -> out.faulted() || out.memory().integer(information) != 0, fixed(4, RUSAGE));
    } else {
      usage = ifChanged(4, RUSAGE);
    }
    return usage.enter(call);
  }

  private static long capabilitiesSize(Invocation call) {
    boolean first = call.memory().integer(call.word(0)) == CAPABILITY_VERSION_1;
    return first ? CAPABILITY_DATA : 2 * CAPABILITY_DATA;
  }

  private static long pages(Invocation call) {
    return Long.divideUnsigned(call.word(1) + PAGE - 1, PAGE);
  }

  /** The mask has one bit fewer than the caller says, in whole words. */
  private static long nodeMaskSize(Invocation call) {
    return Math.ceilDiv(Outcome.transferable(call.word(2)) - 1, Long.SIZE) * LONG;
  }

  /** A move that gives up part-way has stored the status of some pages. */
  private static Rule.Effect movePages(Invocation call) {
    long size = Outcome.transferable(call.word(1)) * INT;
    return all(
            when(out -> out.result() == 0, sized(4, _ -> size)),
            when(out -> out.result() != 0, changedPrefix(4, INT, _ -> size)))
        .enter(call);
  }
}
