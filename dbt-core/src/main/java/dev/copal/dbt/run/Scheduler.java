package dev.copal.dbt.run;

import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.context.ClosingFunction;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.context.TraceLog;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.kernel.Lifecycle;
import dev.copal.dbt.kernel.SignalDelivery;
import dev.copal.dbt.kernel.SignalThrottle;
import dev.copal.dbt.kernel.SyscallHandler;
import dev.copal.dbt.kernel.UnrecordedThreads;
import dev.copal.dbt.launch.JobControl;
import dev.copal.dbt.launch.WindowSwitch;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Stop;
import dev.copal.dbt.memory.Openings;
import dev.copal.dbt.turns.Turns;
import dev.copal.trace.model.Change;
import java.util.List;
import java.util.Objects;

/**
 * The recorder's main loop. It gives each ready thread its turn, one at a time, and handles the
 * ptrace stops of the threads that are in the kernel.
 */
public final class Scheduler {
  private final Tasks tasks;
  private final TraceLog log;
  private final ClosingFunction until;
  private final Runner runner;
  private final SignalDelivery signals;
  private final SyscallHandler syscalls;
  private final Lifecycle lifecycle;
  private final JobControl jobControl;
  private final Openings openings;
  private final Turns ready;
  private final SignalThrottle throttle;
  private final UnrecordedThreads unrecorded;

  public Scheduler(
      RecorderContext context,
      Turns turns,
      SignalDelivery signals,
      SyscallHandler syscalls,
      Lifecycle lifecycle,
      JobControl jobControl,
      Openings openings) {
    this.openings = openings;
    this.tasks = context.tasks();
    this.log = context.log();
    this.until = context.until();
    this.runner = new Runner(context, turns, signals, syscalls, openings.fallback);
    this.ready = turns;
    this.throttle = signals.throttle();
    this.unrecorded = new UnrecordedThreads(context, lifecycle, jobControl);
    this.signals = signals;
    this.syscalls = syscalls;
    this.lifecycle = lifecycle;
    this.jobControl = jobControl;
  }

  /** Returns when every thread has ended, the log is closed, or the window is to close. */
  public void run(List<Task> first) {
    first.stream().filter(task -> task.state == Task.RunState.READY).forEach(ready::add);
    for (boolean started = false; !tasks.all().isEmpty(); started = true) {
      jobControl.killIfRequested(tasks);
      if (jobControl.wantsSaving()) {
        log.cut();
      }
      log.cutIfDue();
      if (log.isClosed()) {
        return;
      } else if (until.callIsOver() || !jobControl.windows.closedBy().isEmpty()) {
        // It may have been asked to close just as it opened.
        if (!started) {
          log.step(first.getFirst(), first.getFirst().pc(), List.of(new Change.SwitchedOut()));
        }
        log.cut();
        return;
      }
      openings.takeIfDue();
      long untilRespiteEnds = throttle.wakeOverdue();
      if (ready.isEmpty() && !awaitStop(Math.min(untilRespiteEnds, log.nanosUntilDue()))) {
        continue;
      }
      Stop stop = ready.pendingStop();
      if (stop == null && ready.isEmpty()) {
        throw new RecordingFailure("lost track of the program's threads");
      }
      Task task = stop == null ? ready.next() : tasks.of(stop);
      if (task == null) {
        tasks.keepUntilAdded(Objects.requireNonNull(stop));
        continue;
      }
      try {
        if (stop != null) {
          report(task, stop);
        } else if (task.state == Task.RunState.READY) {
          run(task, ready.turnBytes());
        }
      } catch (Ptrace.Gone _) {
        task.state = Task.RunState.DYING;
      }
      tasks.takeNew().stream()
          .filter(each -> each.state == Task.RunState.READY)
          .forEach(ready::add);
      if (task.state == Task.RunState.READY) {
        ready.add(task);
      }
    }
  }

  /** Waits for a stop while no thread can run. Returns false if the time runs out first. */
  private boolean awaitStop(long nanos) {
    jobControl.idle(tasks, log::cut);
    long most = jobControl.windows.isListening() ? Math.min(nanos, WindowSwitch.POLL_NANOS) : nanos;
    return most == Long.MAX_VALUE || tasks.awaitAny(most);
  }

  private void run(Task task, int turnBytes) {
    openings.fallback.switchIfNeeded();
    throttle.beforeTurn(task);
    syscalls.beforeTurn(task);
    log.resume(task);
    if (!task.heldSignals.isEmpty()) {
      signals.deliverHeld(task);
    } else if (task.call != null) {
      syscalls.continueInterrupted(task);
    } else {
      runner.run(task, turnBytes);
    }
  }

  private void report(Task task, Stop stop) {
    if (stop.isDeath()) {
      lifecycle.died(task, stop);
    } else if (task.process.unrecorded != null) {
      unrecorded.report(task, stop);
    } else if (task.state == Task.RunState.IN_SYSCALL) {
      syscalls.stopped(task, stop);
    } else if (task.state == Task.RunState.STOPPED && stop.reason() == Stop.Reason.GROUP_STOP) {
      signals.stop(task, stop);
    } else if (task.state == Task.RunState.STOPPED) {
      task.state = Task.RunState.READY;
    }
  }
}
