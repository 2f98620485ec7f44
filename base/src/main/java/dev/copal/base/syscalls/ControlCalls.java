package dev.copal.base.syscalls;

import static dev.copal.base.linux.Errno.EFAULT;
import static dev.copal.base.syscalls.Rules.NOTHING;
import static dev.copal.base.syscalls.Rules.UNKNOWN;
import static dev.copal.base.syscalls.Rules.all;
import static dev.copal.base.syscalls.Rules.counted;
import static dev.copal.base.syscalls.Rules.field;
import static dev.copal.base.syscalls.Rules.fixed;
import static dev.copal.base.syscalls.Rules.unbounded;
import static dev.copal.base.syscalls.Sizes.INT;
import static dev.copal.base.syscalls.Sizes.LONG;
import static dev.copal.base.syscalls.Sizes.PTRACE_SUD_CONFIG;
import static dev.copal.base.syscalls.Sizes.SECCOMP_NOTIF_SIZES;
import static dev.copal.base.syscalls.Sizes.SIGINFO;
import static dev.copal.base.syscalls.Sizes.SIGSET;
import static dev.copal.base.syscalls.Sizes.SOCK_FILTER;
import static dev.copal.base.syscalls.Sizes.USER_DESC;
import static dev.copal.base.syscalls.Sizes.USER_FPREGS_STRUCT;
import static dev.copal.base.syscalls.Sizes.USER_REGS_STRUCT;

/** The calls that set and query a thread's odd features, one command for each. */
final class ControlCalls {
  private static final int TASK_COMM_LENGTH = 16;

  private static final Commands PRCTL =
      Commands.by(0)
          .on("PR_GET_PDEATHSIG=2 PR_GET_TSC=25 PR_GET_CHILD_SUBREAPER=37", fixed(1, INT))
          .on("PR_GET_NAME=16", fixed(1, TASK_COMM_LENGTH))
          .on("PR_GET_TID_ADDRESS=40", fixed(1, LONG))
          .on("PR_GET_AUXV=0x41555856", counted(1, 2))
          .on(
              "PR_SET_MM=35",
              new Commands(call -> call.unsigned(1), NOTHING)
                  .on("PR_SET_MM_MAP_SIZE=15", fixed(2, INT)))
          .on(
              "PR_SCHED_CORE=62",
              new Commands(call -> call.unsigned(1), NOTHING)
                  .on("PR_SCHED_CORE_GET=0", fixed(4, LONG)))
          .nothing(
              """
              PR_SET_PDEATHSIG=1 PR_GET_DUMPABLE=3 PR_SET_DUMPABLE=4 PR_GET_KEEPCAPS=7
              PR_SET_KEEPCAPS=8 PR_GET_TIMING=13 PR_SET_TIMING=14 PR_SET_NAME=15 PR_GET_SECCOMP=21
              PR_SET_SECCOMP=22 PR_CAPBSET_READ=23 PR_CAPBSET_DROP=24 PR_SET_TSC=26
              PR_GET_SECUREBITS=27 PR_SET_SECUREBITS=28 PR_SET_TIMERSLACK=29 PR_GET_TIMERSLACK=30
              PR_TASK_PERF_EVENTS_DISABLE=31 PR_TASK_PERF_EVENTS_ENABLE=32 PR_MCE_KILL=33
              PR_MCE_KILL_GET=34 PR_SET_CHILD_SUBREAPER=36 PR_SET_NO_NEW_PRIVS=38
              PR_GET_NO_NEW_PRIVS=39 PR_SET_THP_DISABLE=41 PR_GET_THP_DISABLE=42 PR_CAP_AMBIENT=47
              PR_GET_SPECULATION_CTRL=52 PR_SET_SPECULATION_CTRL=53 PR_SET_IO_FLUSHER=57
              PR_GET_IO_FLUSHER=58 PR_SET_SYSCALL_USER_DISPATCH=59 PR_SET_MDWE=65 PR_GET_MDWE=66
              PR_SET_MEMORY_MERGE=67 PR_GET_MEMORY_MERGE=68 PR_TIMER_CREATE_RESTORE_IDS=77
              PR_FUTEX_HASH=78 PR_SET_VMA=0x53564d41 PR_SET_PTRACER=0x59616d61
              """);

  private static final Commands ARCH_PRCTL =
      Commands.by(0)
          .on(
              """
              ARCH_GET_FS=0x1003 ARCH_GET_GS=0x1004 ARCH_GET_XCOMP_SUPP=0x1021
              ARCH_GET_XCOMP_PERM=0x1022 ARCH_GET_XCOMP_GUEST_PERM=0x1024
              ARCH_GET_UNTAG_MASK=0x4001 ARCH_GET_MAX_TAG_BITS=0x4003 ARCH_SHSTK_STATUS=0x5005
              """,
              fixed(1, LONG))
          .nothing(
              """
              ARCH_SET_GS=0x1001 ARCH_SET_FS=0x1002 ARCH_GET_CPUID=0x1011 ARCH_SET_CPUID=0x1012
              ARCH_REQ_XCOMP_PERM=0x1023 ARCH_REQ_XCOMP_GUEST_PERM=0x1025
              ARCH_ENABLE_TAGGED_ADDR=0x4002 ARCH_FORCE_TAGGED_SVA=0x4004 ARCH_SHSTK_ENABLE=0x5001
              ARCH_SHSTK_DISABLE=0x5002 ARCH_SHSTK_LOCK=0x5003 ARCH_SHSTK_UNLOCK=0x5004
              """);

  private static final Rule IOVEC_LENGTH = field(3, LONG, fixed(3, LONG));

  private static final Commands PTRACE =
      new Commands(call -> call.word(0), UNKNOWN)
          .on("PTRACE_PEEKTEXT=1 PTRACE_PEEKDATA=2 PTRACE_PEEKUSR=3", fixed(3, LONG))
          .on("PTRACE_GETREGS=12", fixed(3, USER_REGS_STRUCT))
          .on("PTRACE_GETFPREGS=14", fixed(3, USER_FPREGS_STRUCT))
          .on("PTRACE_GET_THREAD_AREA=25", fixed(3, USER_DESC))
          .on(
              "PTRACE_ARCH_PRCTL=30",
              call -> ARCH_PRCTL.enter(call.with(0, call.word(3)).with(1, call.word(2))))
          .on("PTRACE_GETEVENTMSG=0x4201", fixed(3, LONG))
          .on("PTRACE_GETSIGINFO=0x4202", fixed(3, SIGINFO))
          .on("PTRACE_GETREGSET=0x4204", all(ControlCalls::registerSet, IOVEC_LENGTH))
          .on("PTRACE_SETREGSET=0x4205", IOVEC_LENGTH)
          .on("PTRACE_PEEKSIGINFO=0x4209", unbounded(3, SIGINFO))
          .on("PTRACE_GETSIGMASK=0x420a", fixed(3, SIGSET))
          .on("PTRACE_SECCOMP_GET_FILTER=0x420c", unbounded(3, SOCK_FILTER))
          .on(
              """
              PTRACE_SECCOMP_GET_METADATA=0x420d PTRACE_GET_SYSCALL_INFO=0x420e
              PTRACE_GET_RSEQ_CONFIGURATION=0x420f
              """,
              counted(3, 2))
          .on("PTRACE_GET_SYSCALL_USER_DISPATCH_CONFIG=0x4211", fixed(3, PTRACE_SUD_CONFIG))
          .nothing(
              """
              PTRACE_TRACEME=0 PTRACE_POKETEXT=4 PTRACE_POKEDATA=5 PTRACE_POKEUSR=6 PTRACE_CONT=7
              PTRACE_KILL=8 PTRACE_SINGLESTEP=9 PTRACE_SETREGS=13 PTRACE_SETFPREGS=15
              PTRACE_ATTACH=16 PTRACE_DETACH=17 PTRACE_OLDSETOPTIONS=21 PTRACE_SYSCALL=24
              PTRACE_SET_THREAD_AREA=26 PTRACE_SYSEMU=31 PTRACE_SYSEMU_SINGLESTEP=32
              PTRACE_SINGLEBLOCK=33 PTRACE_SETOPTIONS=0x4200 PTRACE_SETSIGINFO=0x4203
              PTRACE_SEIZE=0x4206 PTRACE_INTERRUPT=0x4207 PTRACE_LISTEN=0x4208
              PTRACE_SETSIGMASK=0x420b PTRACE_SET_SYSCALL_USER_DISPATCH_CONFIG=0x4210
              PTRACE_SET_SYSCALL_INFO=0x4212
              """);

  private static final Commands SECCOMP =
      Commands.by(0)
          .on("SECCOMP_GET_NOTIF_SIZES=3", fixed(2, SECCOMP_NOTIF_SIZES))
          .nothing(
              "SECCOMP_SET_MODE_STRICT=0 SECCOMP_SET_MODE_FILTER=1 SECCOMP_GET_ACTION_AVAIL=2");

  /** The kernel has no names for these functions. */
  private static final Commands MODIFY_LDT =
      Commands.by(0)
          .on("read=0 read_default=2", ControlCalls::readDescriptors)
          .nothing("write_old=1 write=0x11");

  private ControlCalls() {}

  static void addTo(TableBuilder rows) {
    rows.add(PRCTL, Syscall.PRCTL);
    rows.add(ARCH_PRCTL, Syscall.ARCH_PRCTL);
    rows.add(PTRACE, Syscall.PTRACE);
    rows.add(SECCOMP, Syscall.SECCOMP);
    rows.add(MODIFY_LDT, Syscall.MODIFY_LDT);
  }

  private static Rule.Effect registerSet(Invocation call) {
    long buffer = call.memory().word(call.word(3));
    return out -> {
      if (out.succeededOrFaulted()) {
        out.wrote(buffer, out.memory().word(call.word(3) + LONG));
      }
    };
  }

  /** modify_ldt returns an {@code int} with no sign extension, so its errors look positive. */
  private static Rule.Effect readDescriptors(Invocation call) {
    return out -> {
      int result = (int) out.result();
      out.wrote(call.word(1), result == EFAULT ? Outcome.transferable(call.word(2)) : result);
    };
  }
}
