package dev.copal.dbt;

import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.context.TraceLog;
import dev.copal.dbt.guest.CorePinning;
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
import dev.copal.trace.model.TraceSink;
import java.util.List;
import java.util.OptionalLong;

/**
 * One recording, from its launch to the end of its window. It wires the parts of the recorder
 * together, runs the guest natively until the window opens, and then runs the scheduler.
 */
final class RecordingSession {
  final SignalDelivery signals;

  private final RecorderContext context;
  private final JobControl jobControl;
  private final ObjectStore objects;
  private final Lifecycle lifecycle;
  private final Openings openings;
  private final CorePinning cores;
  private final SyscallHandler syscalls;

  /** Whether the program has run, and so may have work to lose. */
  private boolean started;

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

  /** Records the window. Any threads that are left afterwards need a {@link Release}. */
  Window.Fate record(Task first, Window window, OptionalLong chaosSeed) {
    try (TraceLog _ = context.log()) {
      return run(first, window, chaosSeed);
    } catch (RuntimeException | OutOfMemoryError failure) {
      if (!started) {
        throw failure;
      }
      return new Window.Fate.Failed(failure, opened);
    } finally {
      cores.release();
      objects.close();
      context.codeCaches().close();
    }
  }

  private Window.Fate run(Task first, Window window, OptionalLong chaosSeed) {
    List<Task> threads = List.of(first);
    if (window.start() instanceof Window.Start.AtOnce) {
      start(first);
    } else {
      NativeRun before = new NativeRun(context, jobControl, window.start());
      threads = open(first, window, before);
      if (threads.isEmpty()) {
        return new Window.Fate.NeverOpened(before.calls());
      }
    }
    opened = true;
    if (context.tuning().shareCore()) {
      cores.share();
    }
    Turns turns = Turns.of(context, chaosSeed);
    Scheduler scheduler =
        new Scheduler(context, turns, signals, syscalls, lifecycle, jobControl, openings);

    scheduler.run(threads);
    context.log().close();
    if (context.log().limitReached()) {
      return new Window.Fate.ReachedInstructions();
    } else if (context.until().wasReached()) {
      return new Window.Fate.ReachedFunction();
    }
    return context.tasks().all().isEmpty()
        ? new Window.Fate.StayedOpen()
        : new Window.Fate.SinkClosed();
  }

  private void start(Task first) {
    try {
      lifecycle.startProgram(first);
    } catch (Ptrace.Gone _) {
      throw new RecordingFailure("the program was killed before its first instruction");
    }
    started = true;
  }

  /** Returns the threads that the window opens on, or none if the guest ends first. */
  private List<Task> open(Task first, Window window, NativeRun before) {
    OpeningSignal signal = null;
    if (window.start() instanceof Window.Start.AtSignal(int number)) {
      signal = new OpeningSignal(number, context.tasks(), context.notices());
      jobControl.openWindowOn(signal);
    }
    try {
      before.start(first);
      started = true;
      List<NativeRun.Halted> threads = before.run();
      if (threads.isEmpty()) {
        return List.of();
      }
      Adoption adoption = new Adoption(context, objects, lifecycle, openings, signals);
      RecordingFailure failure = before.failure();
      if (failure != null) {
        adoption.abandon(threads);
        throw failure;
      } else if (signal != null) {
        signal.windowOpens();
        adoption.adopt(threads);
        signal.recordingStarts();
      } else {
        adoption.adopt(threads);
        context.until().except(threads.getFirst().task());
      }
      return threads.stream().map(NativeRun.Halted::task).toList();
    } catch (Ptrace.Gone _) {
      throw new RecordingFailure("the program was killed while the window was being opened");
    }
  }
}
