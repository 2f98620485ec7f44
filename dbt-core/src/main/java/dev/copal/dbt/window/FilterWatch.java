package dev.copal.dbt.window;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.context.Tracer;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.kernel.SeccompFilters;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.trace.model.Register;

/**
 * Sees the seccomp filters that a program installs before the window, so that they allow our calls:
 * see {@link SeccompFilters}. That takes two stops for each system call. Programs enter a sandbox
 * as they start, so only the first calls of each process are watched.
 */
final class FilterWatch {
  private static final int WATCHED_CALLS = 4000;

  private final Ptrace ptrace;
  private final Tasks tasks;
  private final SeccompFilters filters;

  FilterWatch(Tracer context) {
    ptrace = context.ptrace();
    tasks = context.tasks();
    filters = new SeccompFilters(context.sharedLog());
  }

  /** For a space that is past its start. */
  static void ignore(NativeSpace space) {
    space.watchedCalls = WATCHED_CALLS;
  }

  boolean watches(Task task, NativeSpace space) {
    return !ptrace.traceesSurvive()
        && task.process.unrecorded == null
        && space.watchedCalls < WATCHED_CALLS;
  }

  /** For a thread at a call's entry or exit. It may be taken on to the exit. */
  void stopped(Task task, NativeSpace space) {
    Registers registers = ptrace.registers(task.tid);
    if (registers.get(Register.RAX) != Errno.ENOSYS) {
      return;
    }
    space.watchedCalls++;
    Registers changed = registers.copy();
    int number = (int) registers.syscallNumber();
    if (number == Syscall.SECCOMP || number == Syscall.PRCTL) {
      GuestSyscall call = space.callAt(registers, number);
      if (SeccompFilters.concern(call)) {
        filters.prepare(call, space.memory, changed);
        filters.returned(task, call, complete(task, registers, changed));
      }
    }
  }

  /** Runs a call with changed registers, and puts the thread's own back. Returns the result. */
  private long complete(Task task, Registers own, Registers changed) {
    ptrace.setRegisters(task.tid, changed);
    ptrace.resume(task.tid, Ptrace.Resume.TO_SYSCALL, 0);
    tasks.await(task);
    long result = ptrace.registers(task.tid).get(Register.RAX);
    own.set(Register.RAX, result);
    ptrace.setRegisters(task.tid, own);
    return result;
  }
}
