package dev.copal.base.syscalls;

import static dev.copal.base.linux.Errno.EINTR;
import static dev.copal.base.syscalls.Rules.NOTHING;
import static dev.copal.base.syscalls.Rules.UNKNOWN;
import static dev.copal.base.syscalls.Rules.all;
import static dev.copal.base.syscalls.Rules.always;
import static dev.copal.base.syscalls.Rules.fixed;
import static dev.copal.base.syscalls.Rules.given;
import static dev.copal.base.syscalls.Rules.ifChanged;
import static dev.copal.base.syscalls.Rules.sized;
import static dev.copal.base.syscalls.Rules.when;
import static dev.copal.base.syscalls.Sizes.INT;
import static dev.copal.base.syscalls.Sizes.ITIMERSPEC;
import static dev.copal.base.syscalls.Sizes.ITIMERVAL;
import static dev.copal.base.syscalls.Sizes.LONG;
import static dev.copal.base.syscalls.Sizes.SIGACTION;
import static dev.copal.base.syscalls.Sizes.SIGALTSTACK;
import static dev.copal.base.syscalls.Sizes.SIGINFO;
import static dev.copal.base.syscalls.Sizes.SIGSET;
import static dev.copal.base.syscalls.Sizes.TIMESPEC;
import static dev.copal.base.syscalls.Sizes.TIMEVAL;
import static dev.copal.base.syscalls.Sizes.TIMEX;
import static dev.copal.base.syscalls.Sizes.TIMEZONE;
import static dev.copal.base.syscalls.Sizes.TMS;

import dev.copal.base.syscalls.SyscallFact.Recipient;
import dev.copal.base.syscalls.SyscallFact.SendsSignal;
import dev.copal.base.syscalls.SyscallFact.Trait;

/** Clocks, timers and signals. */
final class TimeAndSignalCalls {
  private static final int TIMER_ABSTIME = 1;

  private TimeAndSignalCalls() {}

  static void addTo(TableBuilder rows) {
    rows.add(fixed(0, LONG), Trait.READS_CLOCK, Syscall.TIME);
    rows.add(all(fixed(0, TIMEVAL), fixed(1, TIMEZONE)), Trait.READS_CLOCK, Syscall.GETTIMEOFDAY);
    rows.add(fixed(1, TIMESPEC), Trait.READS_CLOCK, Syscall.CLOCK_GETTIME);
    rows.add(fixed(1, TIMESPEC), Syscall.CLOCK_GETRES);
    rows.add(fixed(0, TMS), Trait.READS_CLOCK, Syscall.TIMES);
    rows.add(always(0, TIMEX), Syscall.ADJTIMEX);
    rows.add(fixed(1, TIMEX), Syscall.CLOCK_ADJTIME);
    rows.add(timeLeft(1), Syscall.NANOSLEEP);
    rows.add(given(call -> !call.hasFlag(1, TIMER_ABSTIME), timeLeft(3)), Syscall.CLOCK_NANOSLEEP);
    rows.add(fixed(1, ITIMERVAL), Syscall.GETITIMER);
    rows.add(fixed(2, ITIMERVAL), Syscall.SETITIMER);
    // The id is stored before the clock is asked, which may refuse.
    rows.add(all(fixed(2, INT), ifChanged(2, INT)), Syscall.TIMER_CREATE);
    rows.add(fixed(1, ITIMERSPEC), Syscall.TIMER_GETTIME, Syscall.TIMERFD_GETTIME);
    rows.add(fixed(3, ITIMERSPEC), Syscall.TIMER_SETTIME, Syscall.TIMERFD_SETTIME);
    rows.add(
        NOTHING,
        Syscall.ALARM,
        Syscall.SETTIMEOFDAY,
        Syscall.CLOCK_SETTIME,
        Syscall.TIMER_GETOVERRUN,
        Syscall.TIMER_DELETE,
        Syscall.TIMERFD_CREATE);

    rows.add(fixed(2, SIGACTION), Syscall.RT_SIGACTION);
    rows.add(fixed(2, SIGSET), Syscall.RT_SIGPROCMASK);
    rows.add(sized(0, call -> call.word(1)), Syscall.RT_SIGPENDING);
    rows.add(fixed(1, SIGINFO), Syscall.RT_SIGTIMEDWAIT);
    rows.add(fixed(1, SIGALTSTACK), Syscall.SIGALTSTACK);
    // It writes what the call that it continues writes, which only that PendingCall knows. With no
    // call to continue it fails with EINTR.
    rows.add(when(out -> !out.failedWith(EINTR), UNKNOWN), Syscall.RESTART_SYSCALL);
    rows.add(
        NOTHING,
        new SendsSignal(Recipient.PROCESS_OR_GROUP, 1),
        Syscall.KILL,
        Syscall.RT_SIGQUEUEINFO);
    rows.add(
        NOTHING, new SendsSignal(Recipient.PROCESS, 2), Syscall.TGKILL, Syscall.RT_TGSIGQUEUEINFO);
    rows.add(NOTHING, new SendsSignal(Recipient.THREAD, 1), Syscall.TKILL);
    rows.add(NOTHING, Trait.RETURNS_FROM_HANDLER, Syscall.RT_SIGRETURN);
    rows.add(
        NOTHING,
        Syscall.PIDFD_SEND_SIGNAL,
        Syscall.PAUSE,
        Syscall.RT_SIGSUSPEND,
        Syscall.SIGNALFD,
        Syscall.SIGNALFD4);
  }

  private static Rule timeLeft(int pointer) {
    return when(out -> out.interrupted() || out.faulted(), always(pointer, TIMESPEC));
  }
}
