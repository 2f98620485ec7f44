package dev.copal.dbt.kernel;

import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.launch.JobControl;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.SignalInfo;
import dev.copal.dbt.linux.Stop;
import dev.copal.trace.model.Change;
import java.util.List;
import java.util.Objects;

/**
 * Sees to the threads of programs that cannot be recorded, such as 32-bit ones. They run natively
 * but stay traced, so that the trace has their children and their ends, and goes on if one of them
 * execs a program that can be recorded.
 */
public final class UnrecordedThreads {
  private final RecorderContext context;
  private final Ptrace ptrace;
  private final Tasks tasks;
  private final Lifecycle lifecycle;
  private final JobControl jobControl;

  public UnrecordedThreads(RecorderContext context, Lifecycle lifecycle, JobControl jobControl) {
    this.context = context;
    this.ptrace = context.ptrace();
    this.tasks = context.tasks();
    this.lifecycle = lifecycle;
    this.jobControl = jobControl;
  }

  /** Lets a stopped thread go on with its own registers. */
  public static void resume(Ptrace ptrace, Task task, int signal) {
    task.state = Task.RunState.NATIVE;
    task.sendHeldSignalsAgain();
    ptrace.resume(task.tid, Ptrace.Resume.FREELY, signal);
  }

  public void report(Task task, Stop stop) {
    switch (stop.reason()) {
      case CLONED -> {
        cloned(task);
        resume(ptrace, task, 0);
      }
      case EXECUTED -> lifecycle.executed(task);
      case GROUP_STOP -> stop(task, stop);
      case SIGNAL -> signalled(task);
      default -> resume(ptrace, task, 0);
    }
  }

  private void signalled(Task task) {
    SignalInfo signal = ptrace.signalInfo(task.tid);
    Registers registers = ptrace.registers(task.tid);
    if (SyscallHandler.restartIfWoken(registers)) {
      ptrace.setRegisters(task.tid, registers);
    }
    jobControl.seen(signal.number());
    resume(ptrace, task, jobControl.withholds(task, signal) ? 0 : signal.number());
  }

  private void stop(Task task, Stop stop) {
    ptrace.resume(task.tid, Ptrace.Resume.LISTEN, 0);
    task.state = Task.RunState.STOPPED;
    jobControl.stopped(task, stop.signal());
  }

  private void cloned(Task parent) {
    int tid = ptrace.eventTid(parent.tid);
    boolean isThread = Proc.isThreadOf(parent.process.pid, tid);
    Task child = tasks.add(parent.child(tid, isThread));
    child.state = Task.RunState.NATIVE;
    try {
      Stop first = tasks.await(child);
      child.setRegisters(ptrace.registers(tid));
      context.log().keepRegisters(child);
      child.moveTo(
          isThread
              ? parent.space()
              : parent.space().fork(lifecycle.nextSpaceId(), GuestMemory.unreadable()));
      Change registers = new Change.RegistersSet(Objects.requireNonNull(child.keptRegisters), true);
      context
          .log()
          .step(child, child.pc(), List.of(new Change.ThreadStart(parent.identity()), registers));
      report(child, first);
    } catch (Ptrace.Gone _) {
      child.state = Task.RunState.DYING;
    }
    jobControl.processesChanged(tasks);
  }
}
