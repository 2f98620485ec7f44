package dev.copal.dbt.window;

import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.guest.Call;
import dev.copal.dbt.guest.GuestProcess;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.kernel.SignalDelivery;
import dev.copal.dbt.kernel.SyscallHandler;
import dev.copal.dbt.launch.JobControl;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.Stop;
import dev.copal.dbt.machinery.Machinery;
import dev.copal.dbt.syscalls.Syscall;
import dev.copal.instrument.Layout;
import dev.copal.trace.Register;
import java.util.List;

/**
 * Lets the guest run on untraced when the window has closed. A thread that is in a system call has
 * the guest's own registers, so it is left undisturbed until that returns.
 */
public final class Release {
  private final Machinery machinery;
  private final Ptrace ptrace;
  private final Tasks tasks;
  private final SignalDelivery signals;
  private final JobControl jobControl;

  public Release(Machinery machinery, SignalDelivery signals, JobControl jobControl) {
    this.machinery = machinery;
    this.ptrace = machinery.ptrace();
    this.tasks = machinery.tasks();
    this.signals = signals;
    this.jobControl = jobControl;
  }

  /** Lets go of every thread that is not in a call. */
  public void begin() {
    for (Task task : List.copyOf(tasks.all())) {
      try {
        while (task.state == Task.State.READY && !task.heldSignals.isEmpty()) {
          signals.deliverHeld(task);
        }
        if (task.state == Task.State.STOPPED) {
          ptrace.interrupt(task.tid);
          tasks.await(task);
        }
        if (task.state == Task.State.READY || task.state == Task.State.STOPPED) {
          detach(task, guestRegisters(task));
        }
      } catch (Ptrace.Gone _) {
        task.state = Task.State.DYING;
      }
    }
    ptrace.hearUntracedStops();
  }

  /** Waits for the first process, as a shell would, and then leaves the others to themselves. */
  public void finish(GuestProcess first) {
    while (first.end == null) {
      report(first, next());
    }
    for (Task task : tasks.all()) {
      try {
        ptrace.interrupt(task.tid);
      } catch (Ptrace.Gone _) {
        task.state = Task.State.DYING;
      }
    }
    while (tasks.all().stream().anyMatch(task -> task.state != Task.State.DYING)) {
      report(first, next());
    }
    List.copyOf(tasks.all()).forEach(this::forget);
  }

  private Stop next() {
    Stop stop = tasks.take(_ -> true, true);
    if (stop == null) {
      throw new RecordingFailure("lost track of the program's threads");
    }
    return stop;
  }

  private void report(GuestProcess first, Stop stop) {
    Task task = tasks.get(stop.tid());
    if (stop.kind() == Stop.Kind.ENDED) {
      first.end = stop.tid() == first.pid ? stop : first.end;
      if (task != null) {
        forget(task);
      }
    } else if (task == null) {
      if (stop.tid() == first.pid && stop.kind() == Stop.Kind.SIGNAL) {
        jobControl.stoppedUntraced(stop.signal());
      }
    } else if (!stop.isDeath()) {
      try {
        Registers registers = ptrace.registers(task.tid);
        SyscallHandler.restartIfWoken(registers);
        detach(task, registers);
      } catch (Ptrace.Gone _) {
        task.state = Task.State.DYING;
      }
    }
  }

  private static Registers guestRegisters(Task task) {
    Registers real = task.registers().copy();
    Call call = task.call;
    if (call != null) {
      real.set(Register.RAX, call.interruptedResult);
      real.setSyscallNumber(call.restartNumber);
    }
    return real;
  }

  /** Detaching makes the kernel look for signals, and so restart a call that is due to be. */
  private void detach(Task task, Registers registers) {
    boolean last =
        tasks.all().stream()
                .filter(other -> other.hasSpace() && other.space().equals(task.space()))
                .count()
            == 1;
    try (Injector injector = machinery.injector(task)) {
      if (task.rseq != null && !task.unsettled) {
        task.rseq.register(injector);
      }
      if (last && !task.filtersSyscalls) {
        injector.call(Syscall.SHMDT, Layout.DATA);
        injector.call(Syscall.SHMDT, Layout.CODE);
      }
    }
    ptrace.setRegisters(task.tid, registers);
    task.sendHeldSignalsAgain();
    ptrace.resume(task.tid, Ptrace.Resume.UNTRACED, 0);
    forget(task);
  }

  private void forget(Task task) {
    task.process.threads.remove(task);
    tasks.remove(task);
    task.moveTo(null);
  }
}
