package dev.copal.rerun.expand;

import dev.copal.base.Progress;
import dev.copal.dbt.Sandbox;
import dev.copal.program.Program;
import dev.copal.rerun.follow.ContentsCopy;
import dev.copal.rerun.follow.Cues;
import dev.copal.rerun.follow.Follower;
import dev.copal.rerun.follow.RerunLog;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.Trace;
import dev.copal.writer.TraceWriter;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Makes a full trace of some times of a light recording. It starts at the latest opening before
 * them, runs without a log until it gets there, and logs from then on. Segments that were recorded
 * in full are copied, and after those it starts again at the next opening.
 */
public final class Expansion {
  private static final int PROGRESS_STEPS = 1000;

  private final Trace trace;
  private final long startTime;
  private final long endTime;

  /** The times are brought within the trace, and widened to take in whole full segments. */
  public Expansion(Trace trace, long from, long to) {
    this.trace = trace;
    long start = Math.clamp(from, trace.startTime(), trace.endTime() - 1);
    long end = Math.clamp(to, start + 1, trace.endTime());
    int first = trace.segmentAt(start);
    int part = Objects.requireNonNull(trace.partStarts().floor(first));
    for (int number = first; number >= part && !trace.isLight(number); number--) {
      // One tick before it has the registers of all threads, which a first segment needs.
      start =
          Math.max(
              trace.segments().get(number).startTime() - 1, trace.segments().get(part).startTime());
    }
    int last = trace.segmentAt(end - 1);
    startTime = start <= 1 && !trace.startsLate() ? 0 : start;
    endTime = trace.isLight(last) ? end : trace.segments().get(last).endTime();
  }

  public long startTime() {
    return startTime;
  }

  public long endTime() {
    return endTime;
  }

  /** Whether the new trace gets segments that nothing has summarized for its index. */
  public boolean copiesSegments() {
    return IntStream.rangeClosed(trace.segmentAt(startTime), trace.segmentAt(endTime - 1))
        .anyMatch(number -> !trace.isLight(number));
  }

  /**
   * Writes the trace, but does not finish it.
   *
   * @throws Departure if the run goes another way, in which case the trace must not be kept
   */
  public void writeTo(TraceWriter<?> writer, Progress progress) {
    Program part = Program.of(trace.fromPartOf(trace.segmentAt(startTime)), Progress.NONE);
    try (Sandbox sandbox = new Sandbox(part.trace())) {
      new Pass(part, sandbox, writer, progress).run();
    } finally {
      progress.report(PROGRESS_STEPS, PROGRESS_STEPS);
    }
  }

  private final class Pass {
    private final Program part;
    private final Sandbox sandbox;
    private final TraceWriter<?> writer;
    private final Progress progress;
    private final ContentsCopy contents;
    private Follower.Listener listener;
    private Cues cues;
    private Follower follower;

    Pass(Program part, Sandbox sandbox, TraceWriter<?> writer, Progress progress) {
      this.part = part;
      this.sandbox = sandbox;
      this.writer = writer;
      this.progress = progress;
      contents = new ContentsCopy(part.trace().contents(), writer);
      listener = _ -> {};
      cues = cuesFrom(0);
      follower = startAt(part.trace());
    }

    void run() {
      RerunLog log = begin();
      listener = timed -> contents.see(timed.change());
      while (true) {
        follower.logTo(log);
        follower.advanceTo(endTime, this::report);
        log.cut();
        if (follower.time() == endTime || writer.isClosed()) {
          follower.confirm();
          return;
        }
        int next = copyFrom(cues.nextSegment());
        if (timeOf(next) >= endTime) {
          return;
        } else if (!part.trace().partStarts().contains(next)) {
          throw TraceException.damaged(trace.directory(), "a light segment follows a full one");
        }
        Trace later = part.trace().fromPartOf(next);
        sandbox.reset(later);
        cues = cuesFrom(next);
        follower = startAt(later);
      }
    }

    private RerunLog begin() {
      LateStart start = new LateStart(part);
      listener = start::see;
      follower.advanceTo(startTime, () -> {});
      if (follower.time() != startTime) {
        throw TraceException.damaged(trace.directory(), "a light segment follows a full one");
      }
      RerunLog log =
          new RerunLog(writer, sandbox, () -> part.realTime().microsAt(follower.time()).orElse(0));
      if (startTime > 0) {
        writer.startAt(
            startTime, part.trace().opening().instructionsBefore() + sandbox.instructions());
        writer.beginOpening(Set.of());
        writer.endOpening(start.open(sandbox, startTime, writer, contents));
        List<GuestThread> known = sandbox.threads().stream().filter(sandbox::knows).toList();
        known.forEach(log::checkpoint);
        known.stream().limit(1).forEach(log::readClock);
      }
      return log;
    }

    private Cues cuesFrom(int segment) {
      return new Cues(part.trace()::lightSegment, segment, part.trace().segments().size());
    }

    private Follower startAt(Trace opened) {
      return Follower.fromStart(opened, sandbox, cues, timed -> listener.see(timed));
    }

    /** Returns the first segment that it has not copied. */
    private int copyFrom(int first) {
      Trace source = part.trace();
      int next = first;
      for (; timeOf(next) < endTime && !source.isLight(next); next++) {
        contents.copySegment(source, next, writer);
      }
      return next;
    }

    private long timeOf(int segment) {
      List<SegmentInfo> segments = part.trace().segments();
      return segment < segments.size() ? segments.get(segment).startTime() : trace.endTime();
    }

    private void report() {
      double done = (double) (follower.time() - startTime) / (endTime - startTime);
      progress.report((int) (done * (PROGRESS_STEPS - 1)), PROGRESS_STEPS);
    }
  }
}
