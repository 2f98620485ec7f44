package dev.copal.dbt;

import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.context.TraceLog;
import dev.copal.dbt.guest.CorePinning;
import dev.copal.dbt.guest.GuestProcess;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.kernel.Lifecycle;
import dev.copal.dbt.kernel.SignalDelivery;
import dev.copal.dbt.kernel.SyscallHandler;
import dev.copal.dbt.kernel.SyscallReturns;
import dev.copal.dbt.launch.JobControl;
import dev.copal.dbt.launch.OpeningSignal;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.memory.MemoryCalls;
import dev.copal.dbt.memory.ObjectStore;
import dev.copal.dbt.memory.Openings;
import dev.copal.dbt.memory.ProgramImage;
import dev.copal.dbt.run.Scheduler;
import dev.copal.dbt.turns.Turns;
import dev.copal.dbt.window.Adoption;
import dev.copal.dbt.window.NativeRun;
import dev.copal.dbt.window.Release;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.TraceSink;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The recording of one window. It wires the parts of the recorder together, and runs the scheduler.
 */
final class RecordingSession {
  private final SignalDelivery signals;

  private final RecorderContext context;
  private final JobControl jobControl;
  private final ObjectStore objects;
  private final Lifecycle lifecycle;
  private final Openings openings;
  private final CorePinning cores;
  private final SyscallHandler syscalls;

  private boolean opened;

  RecordingSession(
      RecorderContext context, TraceSink sink, DebugFileFinder debugFiles, JobControl jobControl) {
    this.context = context;
    this.jobControl = jobControl;
    objects = new ObjectStore(sink, context, debugFiles);
    MemoryCalls memory = new MemoryCalls(context, objects);
    SyscallReturns returns = new SyscallReturns(context.log());
    signals = new SignalDelivery(context, returns, jobControl);
    lifecycle = new Lifecycle(context, new ProgramImage(context, objects), memory, jobControl);
    openings = new Openings(context, sink, objects);
    cores = new CorePinning(context.tasks());
    syscalls = new SyscallHandler(context, signals, returns, lifecycle, memory, cores);
  }

  /** Records a program that has just been launched. This throws if it cannot start. */
  Window.Fate recordFromStart(Task first, OptionalLong chaosSeed) {
    try {
      lifecycle.startProgram(first);
    } catch (RuntimeException failure) {
      context.log().close();
      objects.close();
      throw failure instanceof Ptrace.Gone
          ? new RecordingFailure("the program was killed before its first instruction")
          : failure;
    }
    return record(() -> List.of(first), chaosSeed);
  }

  /** Records threads that have run natively. The first has opened the window. */
  Window.Fate recordFrom(
      List<NativeRun.Halted> threads,
      Window window,
      @Nullable OpeningSignal signal,
      OptionalLong chaosSeed) {
    Window.Fate fate = record(() -> open(threads, window, signal), chaosSeed);
    jobControl.windows.closed();
    if (signal != null && fate instanceof Window.Fate.Closed) {
      signal.ignoreCopies();
    }
    return fate;
  }

  /** Makes threads that have run natively fit for a {@link #release}, without a window. */
  void abandon(List<NativeRun.Halted> threads) {
    adoption().abandon(threads);
  }

  Release release(GuestProcess first) {
    return new Release(context, signals, jobControl, first);
  }

  static Throwable explain(Throwable failure) {
    return failure instanceof Ptrace.Gone
        ? new RecordingFailure("the program was killed while the window was being opened")
        : failure;
  }

  private Window.Fate record(Supplier<List<Task>> opening, OptionalLong chaosSeed) {
    try (TraceLog _ = context.log()) {
      return run(opening.get(), chaosSeed);
    } catch (RuntimeException | OutOfMemoryError failure) {
      return new Window.Fate.Failed(explain(failure), opened);
    } finally {
      syscalls.finish();
      cores.release();
      objects.close();
    }
  }

  private Window.Fate run(List<Task> threads, OptionalLong chaosSeed) {
    opened = true;
    jobControl.windows.opened();
    jobControl.windows.startClock(context.ptrace()::nanosWaited);
    tickIfNoneMayRun(threads);
    if (context.tuning().shareCore()) {
      cores.share();
    }
    Turns turns = Turns.of(context, chaosSeed);
    new Scheduler(context, turns, signals, syscalls, lifecycle, jobControl, openings).run(threads);
    context.log().close();
    String closedBy = jobControl.windows.closedBy();
    if (context.log().limitReached()) {
      return new Window.Fate.ReachedInstructions();
    } else if (context.until().wasReached()) {
      return new Window.Fate.ReachedFunction();
    } else if (context.tasks().all().isEmpty()) {
      return new Window.Fate.StayedOpen();
    } else if (context.until().callIsOver()) {
      return new Window.Fate.Returned();
    }
    return closedBy.isEmpty() ? new Window.Fate.SinkClosed() : new Window.Fate.Closed(closedBy);
  }

  /** Else the trace of a program that hangs would have no time at which to look at it. */
  private void tickIfNoneMayRun(List<Task> threads) {
    if (threads.stream().allMatch(task -> task.call != null || task.state != Task.RunState.READY)) {
      Task first = threads.getFirst();
      context.log().step(first, first.pc(), List.of(new Change.SwitchedOut()));
    }
  }

  private List<Task> open(
      List<NativeRun.Halted> threads, Window window, @Nullable OpeningSignal signal) {
    if (signal != null) {
      signal.ignoreCopies();
    }
    adoption().adopt(threads);
    Task opener = threads.getFirst().task();
    if (signal != null) {
      signal.recordingStarts();
    } else if (!(window.start() instanceof Window.Start.AtOnce)) {
      context.until().except(opener);
    }
    if (window.start() instanceof Window.Start.EachCall) {
      context.until().awaitReturn(opener);
    }
    return threads.stream().map(NativeRun.Halted::task).toList();
  }

  private Adoption adoption() {
    return new Adoption(context, objects, lifecycle, openings, signals);
  }
}
