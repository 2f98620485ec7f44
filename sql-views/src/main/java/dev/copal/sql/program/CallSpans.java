package dev.copal.sql.program;

import dev.copal.base.Cache;
import dev.copal.base.Lazy;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.program.calls.Call;
import dev.copal.program.calls.Callee;
import dev.copal.program.calls.Calls;
import dev.copal.sql.duckdb.Filter;
import dev.copal.sql.duckdb.Ranges;
import dev.copal.sql.duckdb.TableFunction;
import dev.copal.sql.effects.SegmentChoice;
import dev.copal.sql.tables.Columns;
import dev.copal.sql.tables.Columns.Partitions;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.SegmentInfo;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * {@code call_spans}. A call either outlives its segment, and then the index has it, or lies inside
 * one, which is replayed only if a call that short is wanted there.
 */
final class CallSpans {
  private static final long ESTIMATED_ROWS = 100_000;
  private static final long BYTES_OF_A_SPAN = 56;

  /** So few calls take this many ticks that those of very many segments can be kept. */
  private static final long LONG_CALL = 2048;

  private record Span(long time, long lastTime, GuestThread thread, int depth, Callee callee) {
    long ticks() {
      return lastTime - time + 1;
    }
  }

  private record Wanted(Ranges times, Ranges lastTimes, Ranges ticks) {
    boolean includes(Span span) {
      return times.contains(span.time())
          && lastTimes.contains(span.lastTime())
          && ticks.contains(span.ticks());
    }
  }

  private final Recording recording;
  private final Calls calls;
  private final Cache<Integer, List<Span>> allInside;
  private final Cache<Integer, List<Span>> longInside;
  private final Supplier<NavigableMap<Long, Span>> crossing = new Lazy<>(this::findCrossing);

  CallSpans(Recording recording, Calls calls) {
    this.recording = recording;
    this.calls = calls;
    allInside = recording.trace().budget().newCache(CallSpans::bytes);
    longInside = recording.trace().budget().newCache(CallSpans::bytes);
  }

  TableFunction table() {
    return new Columns<Span>()
        .integer("time", Span::time)
        .integer("last_time", Span::lastTime)
        .integer("ticks", Span::ticks)
        .integer("pid", span -> span.thread().pid())
        .integer("tid", span -> span.thread().tid())
        .integer("depth", Span::depth)
        .text("function", span -> span.callee().name())
        .integer("pc", span -> span.callee().pc())
        .table("copal_call_spans", ESTIMATED_ROWS, this::plan);
  }

  private Partitions<Span> plan(Filter filter) {
    Wanted wanted =
        new Wanted(filter.ranges("time"), filter.ranges("last_time"), filter.ranges("ticks"));
    NavigableMap<Long, Span> outliving = crossing.get();
    List<SegmentInfo> segments = recording.trace().segments();
    BitSet replayed = SegmentChoice.byTime(recording.trace(), filter, "time", "last_time");
    for (SegmentInfo info : segments) {
      if (!wanted.ticks().overlaps(1, info.endTime() - info.startTime())) {
        replayed.clear(info.number());
      }
    }
    // Each partition ends with a segment to replay, or with the trace.
    int[] numbers = replayed.stream().toArray();
    return new Partitions<>(
        numbers.length + 1,
        place -> {
          boolean last = place == numbers.length;
          long from = place == 0 ? Long.MIN_VALUE : segments.get(numbers[place - 1]).endTime();
          long to = last ? Long.MAX_VALUE : segments.get(numbers[place]).endTime();
          List<Span> inside = last ? List.of() : inside(numbers[place], wanted);
          return Stream.concat(outliving.subMap(from, to).values().stream(), inside.stream())
              .filter(wanted::includes)
              .sorted(Comparator.comparingLong(Span::time))
              .toList();
        });
  }

  private List<Span> inside(int segment, Wanted wanted) {
    return wanted.ticks().overlaps(1, LONG_CALL - 1)
        ? allInside.get(segment, _ -> replay(segment, 1))
        : longInside.get(segment, _ -> replay(segment, LONG_CALL));
  }

  private List<Span> replay(int segment, long leastTicks) {
    NavigableMap<Long, Span> outliving = crossing.get();
    long lastTick = recording.trace().segments().get(segment).endTime() - 1;
    return calls.withoutArguments(segment).stream()
        .map(entered -> span(entered, lastTick))
        .filter(span -> span.ticks() >= leastTicks && !outliving.containsKey(span.time()))
        .toList();
  }

  private NavigableMap<Long, Span> findCrossing() {
    NavigableMap<Long, Span> found = new TreeMap<>();
    for (Calls.Entered entered : calls.outlivingTheirSegments()) {
      found.putIfAbsent(entered.call().time(), span(entered, recording.trace().endTime() - 1));
    }
    return found;
  }

  private Span span(Calls.Entered entered, long latest) {
    Call call = entered.call();
    long end = call.endTime() != Recording.NEVER ? call.endTime() : Math.min(latest, cutOff(call));
    return new Span(
        call.time(),
        Math.max(call.time(), end),
        call.thread(),
        entered.frame().depth(),
        call.callee());
  }

  /** When the thread or the program of a call ended. */
  private long cutOff(Call call) {
    ThreadLife thread = recording.processes().thread(call.thread().tid(), call.time());
    ProcessImage image = recording.processes().at(call.thread().pid(), call.time());
    return Math.min(
        thread == null ? Recording.NEVER : thread.endTime(),
        image == null ? Recording.NEVER : image.endTime());
  }

  private static long bytes(List<Span> spans) {
    return BYTES_OF_A_SPAN * spans.size();
  }
}
