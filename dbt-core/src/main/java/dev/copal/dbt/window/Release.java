package dev.copal.dbt.window;

import dev.copal.base.linux.Signals;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.GuestProcess;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.kernel.SignalDelivery;
import dev.copal.dbt.kernel.SyscallHandler;
import dev.copal.dbt.kernel.UserDispatch;
import dev.copal.dbt.launch.JobControl;
import dev.copal.dbt.linux.Libc;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.Stop;
import java.util.List;
import java.util.function.Consumer;

/**
 * Lets the guest run on natively when the window has closed or the recording has failed. A thread
 * that is in a system call has the guest's own registers, so it is left undisturbed until that
 * returns. Threads are detached, but for those that {@link JobControl#guards}.
 */
public final class Release {
  private final RecorderContext context;
  private final Ptrace ptrace;
  private final Tasks tasks;
  private final SignalDelivery signals;
  private final JobControl jobControl;
  private final GuestProcess first;
  private boolean finishing;

  public Release(
      RecorderContext context, SignalDelivery signals, JobControl jobControl, GuestProcess first) {
    this.context = context;
    this.ptrace = context.ptrace();
    this.tasks = context.tasks();
    this.signals = signals;
    this.jobControl = jobControl;
    this.first = first;
  }

  /**
   * Lets go of every thread that is not in a call. None runs before our memory has gone from its
   * address space, which the program may be about to use.
   */
  public void begin() {
    forEachThread(this::halt);
    forEachThread(task -> ifHalted(task, () -> restore(task)));
    forEachThread(task -> ifHalted(task, () -> unmap(task)));
    forEachThread(task -> ifHalted(task, () -> letGo(task, task.registersToResume(), 0)));
    ptrace.hearUntracedStops();
  }

  /**
   * In place of {@link #begin}, for {@link NativeRun#takeOver}. The threads stay traced, and each
   * stops again before its next instruction.
   */
  public void handOver() {
    forEachThread(task -> ifHalted(task, () -> deliverHeld(task)));
    forEachThread(
        task -> {
          if (task.state == Task.RunState.READY) {
            signals.throttle().end(task);
            ptrace.setRegisters(task.tid, task.registersToResume());
            ptrace.interrupt(task.tid);
            ptrace.resume(task.tid, Ptrace.Resume.FREELY, 0);
          } else if (task.state != Task.RunState.DYING && task.state != Task.RunState.IN_SYSCALL) {
            ptrace.interrupt(task.tid);
          }
        });
  }

  /** Waits for the first process, as a shell would. */
  public void awaitFirst() {
    while (first.end == null) {
      reportNext();
    }
  }

  /** Leaves every thread to itself, even those that are in calls. */
  public void finish() {
    finishing = true;
    forEachThread(task -> ptrace.interrupt(task.tid));
    while (tasks.all().stream().anyMatch(task -> task.state != Task.RunState.DYING)) {
      reportNext();
    }
    List.copyOf(tasks.all()).forEach(this::forget);
  }

  /** Makes a thread {@code READY}, between two instructions, or sees to it that it will report. */
  private void halt(Task task) {
    if (task.inCache && task.state != Task.RunState.DYING && ptrace.traceesSurvive()) {
      // It rescues itself, as if we had died, and needs our memory for that.
      task.space().attached = false;
      ptrace.resume(task.tid, Ptrace.Resume.UNTRACED, 0);
      forget(task);
    } else if (task.inCache && task.state != Task.RunState.DYING) {
      context.notices().accept("process " + task.process.pid + " cannot run on, and is killed");
      Libc.kill(task.process.pid, Signals.KILL);
      task.process.threads.forEach(thread -> thread.state = Task.RunState.DYING);
    } else if (task.state == Task.RunState.READY && task.hasRegisters()) {
      deliverHeld(task);
    } else if (task.state != Task.RunState.DYING
        && ptrace.isStopped(task.tid)
        && !tasks.hasStop(task)) {
      // The failure came as we were seeing to a stop of this thread.
      if (task.state != Task.RunState.STOPPED) {
        task.state = Task.RunState.NATIVE;
        ptrace.interrupt(task.tid);
        ptrace.resume(task.tid, Ptrace.Resume.FREELY, 0);
      }
    } else if (task.state == Task.RunState.NATIVE || task.pace.deferred != 0) {
      ptrace.interrupt(task.tid);
    }
    if (task.state == Task.RunState.STOPPED) {
      ptrace.interrupt(task.tid);
      boolean recorded = task.process.unrecorded == null;
      if (recorded) {
        tasks.await(task);
      }
      task.state = recorded ? Task.RunState.READY : Task.RunState.NATIVE;
    }
  }

  private void deliverHeld(Task task) {
    try {
      while (task.state == Task.RunState.READY && canInject(task) && !task.heldSignals.isEmpty()) {
        signals.deliverHeld(task);
      }
    } catch (RecordingFailure _) {
      // Its handler could not have been recorded, which no longer matters.
    }
  }

  /** Gives back what a thread has done without while it was recorded. */
  private void restore(Task task) {
    signals.throttle().end(task);
    if (hasDoneWithout(task) && canInject(task)) {
      try (Injector injector = injector(task)) {
        giveBack(task, injector);
      }
    }
  }

  static boolean hasDoneWithout(Task task) {
    return (task.rseq != null && !task.unsettled) || task.dispatch != null;
  }

  static void giveBack(Task task, Injector injector) {
    if (task.rseq != null && !task.unsettled) {
      task.rseq.register(injector);
    }
    task.unsettled = true;
    UserDispatch.restore(task, injector);
  }

  /** The kernel reads our selector for a thread that has yet to get its own dispatch back. */
  private void unmap(Task task) {
    if (!task.hasSpace() || !task.space().attached || !canInject(task)) {
      return;
    }
    AddressSpace space = task.space();
    if (tasks.all().stream()
        .noneMatch(
            other -> other.dispatch != null && other.hasSpace() && other.space().equals(space))) {
      try (Injector injector = injector(task)) {
        injector.detachAll();
      }
      space.attached = false;
    }
  }

  private static boolean canInject(Task task) {
    return task.hasSpace()
        && task.registers().is64Bit()
        && (task.space().attached || ownSyscallInstruction(task) != 0);
  }

  private Injector injector(Task task) {
    return task.space().attached
        ? context.injector(task)
        : new Injector(ptrace, tasks, task, ownSyscallInstruction(task));
  }

  /** Or 0. A call of the vsyscall page has none. */
  private static long ownSyscallInstruction(Task task) {
    GuestSyscall call = task.call;
    return call != null && !call.i386 && call.pc > 0 ? call.pc : 0;
  }

  private void reportNext() {
    // A new thread may report before its parent has.
    Stop stop =
        tasks.take(
            each ->
                each.tid() == first.pid
                    || tasks.get(each.tid()) != null
                    || each.reason() == Stop.Reason.EXECUTED,
            true);
    if (stop == null) {
      throw new RecordingFailure("lost track of the program's threads");
    }
    Task task = tasks.of(stop);
    if (stop.reason() == Stop.Reason.ENDED) {
      first.end = stop.tid() == first.pid ? stop : first.end;
      if (task != null) {
        forget(task);
      }
    } else if (task == null) {
      if (stop.tid() == first.pid && stop.reason() == Stop.Reason.SIGNAL) {
        jobControl.stoppedUntraced(stop.signal());
      }
    } else if (!stop.isDeath()) {
      try {
        report(task, stop);
      } catch (Ptrace.Gone _) {
        task.state = Task.RunState.DYING;
      }
    }
  }

  private void report(Task task, Stop stop) {
    int signal = 0;
    if (stop.reason() == Stop.Reason.CLONED) {
      int tid = ptrace.eventTid(task.tid);
      tasks.add(task.child(tid, Proc.isThreadOf(task.process.pid, tid))).state =
          Task.RunState.NATIVE;
    } else if (stop.reason() == Stop.Reason.EXECUTED) {
      List.copyOf(task.process.threads).forEach(this::forget);
      task.tid = task.process.pid;
      task.process.threads.add(tasks.add(task));
    } else if (stop.reason() == Stop.Reason.SIGNAL) {
      signal = jobControl.withholds(task, ptrace.signalInfo(task.tid)) ? 0 : stop.signal();
    } else if (stop.reason() == Stop.Reason.GROUP_STOP && staysTraced(task)) {
      ptrace.resume(task.tid, Ptrace.Resume.LISTEN, 0);
      if (task.tid == first.pid) {
        jobControl.stoppedUntraced(stop.signal());
      }
      return;
    }
    Registers registers = ptrace.registers(task.tid);
    SyscallHandler.restartIfWoken(registers);
    if (task.state == Task.RunState.IN_SYSCALL) {
      restore(task);
      unmap(task);
    }
    letGo(task, registers, signal);
  }

  /** Detaching or interrupting makes the kernel look for signals, and so restart a call if due. */
  private void letGo(Task task, Registers registers, int signal) {
    ptrace.setRegisters(task.tid, registers);
    task.sendHeldSignalsAgain();
    if (!staysTraced(task)) {
      ptrace.resume(task.tid, Ptrace.Resume.UNTRACED, signal);
      forget(task);
      return;
    }
    if (task.state != Task.RunState.NATIVE) {
      ptrace.interrupt(task.tid);
    }
    ptrace.followOnlyThreads(task.tid);
    task.state = Task.RunState.NATIVE;
    ptrace.resume(task.tid, Ptrace.Resume.FREELY, signal);
  }

  private boolean staysTraced(Task task) {
    return first.end == null && !finishing && !ptrace.traceesSurvive() && jobControl.guards(task);
  }

  private void forEachThread(Consumer<Task> action) {
    for (Task task : List.copyOf(tasks.all())) {
      try {
        action.accept(task);
      } catch (Ptrace.Gone _) {
        task.state = Task.RunState.DYING;
      }
    }
  }

  private static void ifHalted(Task task, Runnable action) {
    if (task.state == Task.RunState.READY) {
      action.run();
    }
  }

  private void forget(Task task) {
    task.process.threads.remove(task);
    tasks.remove(task);
    task.moveTo(null);
  }
}
