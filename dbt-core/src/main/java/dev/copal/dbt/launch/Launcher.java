package dev.copal.dbt.launch;

import dev.copal.base.ByteString;
import dev.copal.base.linux.Errno;
import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.Launch;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.guest.GuestProcess;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.Libc;
import dev.copal.dbt.linux.Limits;
import dev.copal.dbt.linux.Policy;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Stop;
import dev.copal.dbt.linux.WaitingShell;
import dev.copal.instrument.Routines;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Starts the guest. A JVM cannot run code between fork and exec, so it spawns a shell, takes that
 * over, and makes it undo what it inherited from the JVM and then exec.
 */
public final class Launcher {
  private static final long QUERY_PERSONALITY = 0xffff_ffffL;
  private static final long ADDR_NO_RANDOMIZE = 0x4_0000;
  private static final int READ_WRITE = 3;
  private static final int PRIVATE_ANONYMOUS = 0x22;

  private final Ptrace ptrace;
  private final Tasks tasks;
  private final Launch launch;

  public Launcher(Ptrace ptrace, Tasks tasks, Launch launch) {
    this.ptrace = ptrace;
    this.tasks = tasks;
    this.launch = launch;
  }

  /** Returns the guest, stopped as its exec returns. */
  public Task start() {
    ProgramFinder.Found program = ProgramFinder.find(launch);
    try (WaitingShell shell = new WaitingShell()) {
      if (shell.pid() < 0) {
        throw new RecordingFailure(
            "cannot start " + WaitingShell.PATH + ": " + Libc.describe(shell.pid()));
      }
      try {
        Task task = seize(shell);
        exec(task, program);
        return task;
      } catch (RuntimeException e) {
        Libc.kill(shell.pid(), Signals.KILL);
        throw e instanceof Ptrace.Gone
            ? new RecordingFailure(WaitingShell.PATH + " ended before it could start the program")
            : e;
      }
    }
  }

  private Task seize(WaitingShell shell) {
    int pid = shell.pid();
    long result = ptrace.seize(pid);
    if (result < 0 && Proc.state(pid, pid) == 'Z') {
      throw new Ptrace.Gone();
    } else if (result < 0) {
      throw new RecordingFailure(
          "ptrace is denied (" + Libc.describe(result) + "); " + Policy.HERE.howToAllowPtrace());
    }
    Task task = tasks.add(new Task(pid, new GuestProcess(pid)));
    shell.proceed();
    while (tasks.await(task).reason() != Stop.Reason.SIGNAL
        || !ptrace.signalInfo(pid).isFrom(pid)) {
      ptrace.resume(pid, Ptrace.Resume.FREELY, 0);
    }
    return task;
  }

  private void exec(Task task, ProgramFinder.Found program) {
    // The shell has just returned from kill, so there is a syscall instruction behind it.
    long syscallPc = ptrace.registers(task.tid).pc() - Routines.SYSCALL_BYTES;
    Injector injector = new Injector(ptrace, tasks, task, syscallPc);
    List<ByteString> strings = new ArrayList<>(program.arguments());
    strings.addAll(launch.environment());
    strings.add(program.path());
    int size = 2 * Signals.ACTION_BYTES + (strings.size() + 2) * Long.BYTES;
    int stringsAt = size;
    for (ByteString string : strings) {
      size += string.size() + 1;
    }
    long base = injector.call(Syscall.MMAP, 0, size, READ_WRITE, PRIVATE_ANONYMOUS, -1, 0);

    // Two signal actions, the default and ignoring; argv; envp; the path; and then the strings.
    ByteBuffer block = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    block.putLong(Signals.ACTION_BYTES, Signals.IGNORE).position(stringsAt);
    int arguments = program.arguments().size();
    long path = 0;
    for (int i = 0; i < strings.size(); i++) {
      path = base + block.position();
      int slot = i + (i >= arguments ? 1 : 0) + (i == strings.size() - 1 ? 1 : 0);
      block.putLong(2 * Signals.ACTION_BYTES + slot * Long.BYTES, path);
      block.put(strings.get(i).toArray()).put((byte) 0);
    }
    try (Descriptor memory = Descriptor.open(Proc.path(task.tid, "mem"), true)) {
      if (memory == null || !memory.write(base, block.array())) {
        throw new RecordingFailure("cannot write to " + Proc.path(task.tid, "mem"));
      }
    }
    restoreInheritance(task.tid, injector, base);
    long argv = base + 2 * Signals.ACTION_BYTES;
    long result = injector.call(Syscall.EXECVE, path, argv, argv + (arguments + 1L) * Long.BYTES);
    if (result < 0) {
      String why =
          result == Errno.ENOENT ? "its interpreter does not exist" : Libc.describe(result);
      throw ProgramFinder.cannotRun(launch.arguments().getFirst(), result, why);
    }
    ptrace.setBlockedSignals(task.tid, launch.blockedSignals());
  }

  private void restoreInheritance(int pid, Injector injector, long actions) {
    long ignored = Long.parseUnsignedLong(Proc.value(pid, "status", "SigIgn"), 16);
    for (int signal = 1; signal <= Signals.LAST; signal++) {
      long bit = Signals.bit(signal);
      if (((ignored ^ launch.ignoredSignals()) & bit) != 0) {
        long action = actions + ((ignored & bit) == 0 ? Signals.ACTION_BYTES : 0);
        injector.call(Syscall.RT_SIGACTION, signal, action, 0, Long.BYTES);
      }
    }
    for (int number : Objects.requireNonNull(Proc.descriptors(pid))) {
      if (!launch.descriptors().contains(number)) {
        injector.call(Syscall.CLOSE, number);
      }
    }
    Limits.setSoft(pid, Limits.OPEN_FILES, launch.openFileLimit());
    if (!launch.randomiseAddresses()) {
      // Some containers refuse this. Addresses then vary between runs, which does no harm.
      long personality = injector.call(Syscall.PERSONALITY, QUERY_PERSONALITY);
      injector.call(Syscall.PERSONALITY, Math.max(personality, 0) | ADDR_NO_RANDOMIZE);
    }
  }
}
