package dev.copal.index.lookup.memory;

import dev.copal.index.lookup.ReplayCache;
import dev.copal.index.lookup.SegmentCache;
import dev.copal.index.lookup.memory.AccessLog.Reach;
import dev.copal.index.tables.Index;
import dev.copal.index.tables.Scope;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.store.Trace;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the accesses in {@link Span}s, replaying only the segments that the index names. */
public final class AccessSearch {
  /** An access and its stamp. */
  record Found(long stamp, Access access) {}

  final Stamps stamps;

  private final Trace trace;
  private final SegmentCache segments;
  private final Supplier<Index> index;

  /** By twice the segment's number, plus 1 for writes. */
  private final ReplayCache<AccessLog> logs;

  public AccessSearch(Trace trace, SegmentCache segments, Supplier<Index> index) {
    this.trace = trace;
    stamps = new Stamps(trace);
    this.segments = segments;
    this.index = index;
    logs = new ReplayCache<>(trace.budget(), AccessLog::bytes);
  }

  /** The last or the first access in any of the spans. */
  @Nullable Found nearest(Collection<Span> spans, boolean write, boolean last) {
    Sweep sweep = new Sweep(spans, write, last);
    while (sweep.advance()) {
      AccessLog log = sweep.log();
      Nearest best = new Nearest(last);
      for (Span span : sweep.spans()) {
        log.walk(span, last, (row, _, _) -> best.offer(row, span));
      }
      if (best.span != null) {
        return new Found(log.stamp(best.row), log.access(best.row, best.span.shift()));
      }
      sweep.spans().forEach(sweep::resume);
    }
    return null;
  }

  private static final class Nearest {
    private final boolean last;
    int row;
    @Nullable Span span;

    Nearest(boolean last) {
      this.last = last;
    }

    /** Never asks for more, since a part's first row is its nearest. */
    boolean offer(int candidate, Span in) {
      if (span == null || (last ? candidate > row : candidate < row)) {
        row = candidate;
        span = in;
      }
      return false;
    }
  }

  /** Goes through the segments that some spans may have accesses in, forward or backward. */
  final class Sweep {
    private final boolean write;
    private final boolean backward;
    private final TreeMap<Integer, List<Span>> waiting;
    private int segment;
    private List<Span> spans = List.of();

    Sweep(Collection<Span> all, boolean write, boolean backward) {
      this.write = write;
      this.backward = backward;
      waiting = new TreeMap<>(backward ? Comparator.<Integer>reverseOrder() : Integer::compare);
      segment = backward ? trace.segments().size() : -1;
      all.forEach(this::resume);
    }

    /** Moves to the next segment. Its spans drop out unless they are given to {@link #resume}. */
    boolean advance() {
      Map.Entry<Integer, List<Span>> next = waiting.pollFirstEntry();
      if (next != null) {
        segment = next.getKey();
        spans = next.getValue();
      }
      return next != null;
    }

    List<Span> spans() {
      return spans;
    }

    /** The stamp at which the segment starts. */
    long start() {
      return stamps.of(startTime());
    }

    /** Has a span looked for beyond the present segment. */
    void resume(Span span) {
      if (span.from() >= span.to()) {
        return;
      }
      int low = trace.segmentAt(stamps.time(span.from()));
      int high = trace.segmentAt(stamps.time(span.to() - 1));
      int found =
          index
              .get()
              .nearestSegment(
                  write,
                  Scope.ofSpace(span.space()),
                  span.start(),
                  span.end(),
                  backward ? low : Math.max(low, segment + 1),
                  backward ? Math.min(high, segment - 1) : high,
                  backward);
      if (found != Index.NO_SEGMENT) {
        waiting.computeIfAbsent(found, _ -> new ArrayList<>()).add(span);
      }
    }

    /** A log that has at least the segment's accesses in its spans. */
    AccessLog log() {
      Reach wanted = reach();
      return logs.get(
          2 * segment + (write ? 1 : 0),
          kept -> kept.reach.covers(wanted),
          () -> collect(wanted.widened(segments.get(segment).timeline())),
          () -> collect(Reach.ALL));
    }

    private Reach reach() {
      long first = Long.MAX_VALUE;
      long last = Long.MIN_VALUE;
      long endTime = 0;
      for (Span span : spans) {
        first = Math.min(first, span.start());
        last = Math.max(last, span.end() - 1);
        endTime = Math.max(endTime, stamps.time(span.to() - 1) + 1);
      }
      // The rounds of a rep can come in the segment before their instruction's tick.
      int lastTick = (int) (trace.segments().get(segment).endTime() - startTime());
      return new Reach(first, last, Math.clamp(endTime - startTime(), 0, lastTick + 1));
    }

    private long startTime() {
      return trace.segments().get(segment).startTime();
    }

    private AccessLog collect(Reach reach) {
      return segments.replay(
          segment,
          Replay.Detail.MEMORY,
          replay -> new AccessLog(replay, stamps, startTime(), write, reach));
    }
  }
}
