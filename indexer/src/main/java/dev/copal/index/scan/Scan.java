package dev.copal.index.scan;

import dev.copal.base.Progress;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.store.Segment;
import dev.copal.trace.store.Trace;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Runs {@link Pass}es over a trace, on all cores. It reports its progress, and stops at a {@link
 * Cancellation}. Passes that run together share the decoding and the replay of each segment. To
 * keep what a pass found for later commands, see {@link KeptResult}.
 *
 * <pre>
 * List&lt;Long&gt; counts = new ArrayList&lt;&gt;();
 * recording.scan().run(progress, Pass.of(segment -&gt; countIn(segment.decoded()), counts::add));
 * </pre>
 */
public final class Scan {
  private record Part<P>(Pass<P> pass, Supplier<P> result) {
    /** Takes the part on this thread, and gives what folds it in later. */
    Runnable finish(ScannedSegment segment) {
      P part = result.get();
      return () -> {
        if (!pass.isDone()) {
          pass.fold(segment, part);
        }
      };
    }
  }

  private record Mapped(ScannedSegment segment, List<Runnable> folds) {}

  private final Trace trace;
  private final IntFunction<Segment> segments;

  /** {@code segments} decodes one, given its number. */
  public Scan(Trace trace, IntFunction<Segment> segments) {
    this.trace = trace;
    this.segments = segments;
  }

  public void run(Progress progress, Pass<?>... passes) {
    List<SegmentInfo> wanted =
        trace.segments().stream()
            .filter(info -> Stream.of(passes).anyMatch(pass -> pass.wants(info)))
            .toList();
    try (var ahead = new Ahead<>(wanted.size(), place -> map(wanted.get(place), passes))) {
      for (int done = 1; done <= wanted.size(); done++) {
        Mapped next = ahead.next();
        next.folds().forEach(Runnable::run);
        next.segment().replayForObservers();
        done = Stream.of(passes).allMatch(Pass::isDone) ? wanted.size() : done;
        progress.report(done, wanted.size());
      }
    } catch (RuntimeException stopped) {
      // Whoever shows the progress must hear that it is over.
      progress.report(wanted.size(), wanted.size());
      throw stopped;
    }
  }

  private Mapped map(SegmentInfo info, Pass<?>[] passes) {
    ScannedSegment segment = new ScannedSegment(info, segments);
    List<Part<?>> parts = new ArrayList<>();
    for (Pass<?> pass : passes) {
      if (pass.wants(info)) {
        parts.add(start(pass, segment));
      }
    }
    segment.replayForObservers();
    return new Mapped(segment, parts.stream().map(part -> part.finish(segment)).toList());
  }

  private static <P> Part<P> start(Pass<P> pass, ScannedSegment segment) {
    return new Part<>(pass, pass.map(segment));
  }
}
