package dev.copal.rerun.diverge;

import dev.copal.base.Progress;
import dev.copal.dbt.Sandbox;
import dev.copal.index.Recording;
import dev.copal.index.lookup.Tick;
import dev.copal.index.verify.UnseenChanges;
import dev.copal.program.Program;
import dev.copal.program.values.Expressions;
import dev.copal.rerun.Printing;
import dev.copal.rerun.follow.ContentsCopy;
import dev.copal.rerun.follow.Cues;
import dev.copal.rerun.follow.Follower;
import dev.copal.rerun.follow.InputSites;
import dev.copal.rerun.follow.Lightening;
import dev.copal.rerun.follow.RerunLog;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.store.Trace;
import dev.copal.writer.TraceWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

/**
 * Makes the trace of a run in which some values changed at a time. Up to then it is the recorded
 * trace: whole segments are copied, and the start of the last is run again. The change is a step of
 * the kernel, and a {@link NewTimeline} follows.
 */
public final class WhatIf {
  private final Program program;
  private final GuestThread thread;
  private final long time;
  private final List<Change> changes = new ArrayList<>();

  /** The time of the recording that the sandbox has come to. */
  private LongSupplier recordedTime;

  /**
   * @param depth of the frame in which the assignments are read, with 0 for the innermost
   * @throws IllegalArgumentException with a message for the user
   */
  public WhatIf(Program program, long time, long depth, List<String> assignments) {
    this.program = program;
    this.time = time;
    recordedTime = () -> time;
    Trace trace = program.trace();
    trace.requireEffects();
    Tick tick = time < trace.firstTime() ? null : program.recording().tickAt(time);
    if (trace.manifest().formatVersion() == 1) {
      throw new IllegalArgumentException("a trace of format 1 lacks what a new timeline needs");
    } else if (tick == null) {
      throw new IllegalArgumentException(
          "time %d is outside the trace, whose ticks are %d to %d"
              .formatted(time, trace.firstTime(), trace.endTime() - 1));
    }
    thread = tick.thread();
    if (tick.byKernel() && !isFaultAt(time)) {
      throw new IllegalArgumentException(
          "time %d is a step of the kernel; a value can change just before an instruction"
              .formatted(time));
    }
    var context = new Expressions.Context(thread, time, depth);
    assignments.forEach(each -> changes.add(program.expressions().assignment(each, context)));
    // A whole set of registers would undo those that were set before it.
    changes.sort(Comparator.comparing(change -> !(change instanceof Change.RegistersSet)));
    if (changes.stream().filter(Change.RegistersSet.class::isInstance).count() > 1) {
      throw new IllegalArgumentException(
          "only one value in a vector register can be set at a time");
    }
    changes.add(
        new Change.Warning(
            "from here on this is not a real run, but what would follow "
                + String.join(", ", assignments)));
  }

  /**
   * Writes the trace, but does not finish it.
   *
   * @param patience the most instructions that a thread may run beyond what the recording has
   */
  public Ending writeTo(
      TraceWriter<?> writer, Printing printing, long patience, Progress progress) {
    Trace trace = program.trace();
    Recording recording = program.recording();
    int first = trace.segmentAt(time);
    ContentsCopy contents = ContentsCopy.startingLike(trace, writer);
    IntStream.range(0, first).forEach(number -> contents.copySegment(trace, number, writer));
    long start = trace.segments().get(first).startTime();
    InputSites sites = new InputSites(recording);
    RecordedInputs inputs = new RecordedInputs(recording, sites, time);
    Cues cues =
        new Cues(new Lightening(recording, sites, inputs)::of, first, trace.segments().size());
    int total = trace.segments().size() - first + 1;
    try (Sandbox sandbox = new Sandbox(trace)) {
      Restoration.restore(recording, start, _ -> true, sandbox);
      RerunLog log =
          new RerunLog(
              writer,
              sandbox,
              () -> program.realTime().microsAt(recordedTime.getAsLong()).orElse(0));
      if (first == 0) {
        sandbox.threads().forEach(log::checkpoint);
      }
      Follower follower = new Follower(sandbox, cues, start, timed -> contents.see(timed.change()));
      recordedTime = follower::time;
      follower.mend(UnseenChanges.from(recording, start));
      follower.logTo(log);
      follower.advanceTo(time, () -> {});
      follower.require(
          Objects.requireNonNull(recording.registers().of(thread.tid(), time)).slots(), thread);

      FreeRunning running = new FreeRunning(program, sandbox, inputs, printing, log);
      log.forRun(thread);
      running.step(thread, new Event.KernelStep(sandbox.pc(thread), changes));
      NewTimeline timeline =
          new NewTimeline(program, sandbox, running, inputs, contents::see, patience, thread, time);
      recordedTime = timeline::time;
      Ending ending =
          timeline.run(cues, follower, () -> progress.report(cues.nextSegment() - first, total));
      if (ending instanceof Ending.Stopped stopped && sandbox.knows(stopped.thread())) {
        running.step(
            stopped.thread(),
            new Event.KernelStep(
                sandbox.pc(stopped.thread()),
                List.of(new Change.Warning("the thread can go no further: " + stopped.why()))));
      }
      log.cut();
      return ending;
    } finally {
      progress.report(total, total);
    }
  }

  private boolean isFaultAt(long tick) {
    return program.trace().changesIn(program.trace().segmentAt(tick)).stream()
        .anyMatch(
            timed ->
                timed.time() == tick
                    && timed.change() instanceof Change.Signal signal
                    && signal.fault());
  }
}
