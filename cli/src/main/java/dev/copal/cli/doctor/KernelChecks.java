package dev.copal.cli.doctor;

import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.linux.HostCpu;
import dev.copal.dbt.linux.Libc;
import dev.copal.dbt.linux.Limits;
import dev.copal.dbt.linux.Policy;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.SharedMemory;
import dev.copal.dbt.linux.Stop;
import dev.copal.dbt.linux.WaitingShell;
import dev.copal.instrument.Layout;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Asks the kernel and the CPU for each thing that the recorder will ask them for. */
record KernelChecks(Policy policy) {
  private static final Pattern RELEASE = Pattern.compile("(\\d{1,4})\\.(\\d{1,4})");
  private static final String SHELL = WaitingShell.PATH;
  private static final long QUERY_PERSONALITY = 0xffff_ffffL;
  private static final long ADDR_NO_RANDOMIZE = 0x4_0000;
  private static final int PTRACE_CONT = 7;
  private static final int RLIMIT_FSIZE = 1;
  private static final int RLIMIT_AS = 9;
  private static final int MEGABYTE = 1 << 20;

  static Observation version(String release) {
    Matcher numbers = RELEASE.matcher(release);
    if (!numbers.lookingAt()) {
      return Observation.warning("cannot read the version in " + release, "use Linux 5.9 or later");
    }
    int major = Integer.parseInt(numbers.group(1));
    int minor = Integer.parseInt(numbers.group(2));
    return major > 5 || (major == 5 && minor >= 9)
        ? Observation.ok("Linux " + release)
        : Observation.failed("Linux " + release + " is too old", "use Linux 5.9 or later");
  }

  static Observation cpu() {
    try {
      int bits = new HostCpu().vectorBytes() * Byte.SIZE;
      return Observation.ok("x86-64 with XSAVE, FSGSBASE and " + bits + "-bit vectors");
    } catch (UnsupportedOperationException e) {
      return Observation.failed(
          String.valueOf(e.getMessage()),
          "record on an x86-64 machine that has XSAVE and FSGSBASE; give a virtual machine its"
              + " host's CPU (QEMU: -cpu host)");
    }
  }

  static Observation proc() {
    return Proc.isOurs()
        ? Observation.ok("mounted")
        : Observation.failed("it belongs to another pid namespace", Policy.HOW_TO_MOUNT_PROC);
  }

  Observation shell() {
    int pid = Libc.spawn(List.of(SHELL, "-c", "exit 0"));
    Stop end = pid < 0 ? null : new Ptrace(false).waitForChild(pid);
    if (end != null && end.status() == 0) {
      return Observation.ok("runs");
    }
    return Observation.failed(
        pid < 0 ? "cannot be started: " + Libc.describe(pid) : "'exit 0' failed in it",
        "install a POSIX shell there, and leave room for more processes (ulimit -u)");
  }

  Observation ptrace() {
    try (WaitingShell shell = new WaitingShell()) {
      return ptrace(shell.pid());
    }
  }

  private Observation ptrace(int pid) {
    if (pid < 0) {
      return Observation.failed("not tried, for want of a child process", "see " + SHELL);
    }
    Ptrace ptrace = new Ptrace(false);
    long result = ptrace.seize(pid);
    Libc.kill(pid, Signals.KILL);
    Stop stop = ptrace.waitForChild(pid);
    while (stop != null && !stop.isDeath()) {
      // A tracee stops once more as it dies.
      Libc.syscall(Syscall.PTRACE, PTRACE_CONT, pid, 0, 0);
      stop = ptrace.waitForChild(pid);
    }
    return result < 0
        ? Observation.failed(
            "cannot trace a child: " + Libc.describe(result), policy.howToAllowPtrace())
        : Observation.ok("traced a child");
  }

  static Observation sharedMemory() {
    long megabytes = Math.ceilDiv(Layout.DATA_BYTES + Layout.CODE_BYTES, MEGABYTE);
    try (SharedMemory _ = new SharedMemory(Layout.DATA_BYTES);
        SharedMemory _ = new SharedMemory(Layout.CODE_BYTES)) {
      return Observation.ok("attached " + megabytes + " MB of System V segments");
    } catch (SharedMemory.Denied denied) {
      return Observation.failed(denied.cause, denied.cure);
    }
  }

  static Observation addressSpace() {
    long limit = Limits.soft(0, RLIMIT_AS);
    return limit < 0
        ? Observation.ok("unlimited")
        : Observation.warning(
            "limited to " + limit / MEGABYTE + " MB, which a large run may exhaust",
            "run 'ulimit -v unlimited'");
  }

  static Observation fileSize() {
    long limit = Limits.soft(0, RLIMIT_FSIZE);
    return limit < 0
        ? Observation.ok("unlimited")
        : Observation.warning(
            "limited to " + limit + " bytes, which a trace's files may pass",
            "run 'ulimit -f unlimited'");
  }

  /** Tried on this thread, which alone it affects, and undone. */
  Observation randomisation() {
    long before = Math.max(Libc.syscall(Syscall.PERSONALITY, QUERY_PERSONALITY, 0), 0);
    long result = Libc.syscall(Syscall.PERSONALITY, before | ADDR_NO_RANDOMIZE, 0);
    Libc.syscall(Syscall.PERSONALITY, before, 0);
    return result >= 0
        ? Observation.ok("can be turned off")
        : Observation.warning(
            "cannot be turned off (" + Libc.describe(result) + "), so addresses vary between runs",
            policy.howToAllow("personality"));
  }
}
