package dev.copal.sql.program;

import dev.copal.index.Recording;
import dev.copal.program.Program;
import dev.copal.program.calls.CallSpan;
import dev.copal.program.calls.CallSpans;
import dev.copal.sql.duckdb.Filter;
import dev.copal.sql.duckdb.Ranges;
import dev.copal.sql.duckdb.TableFunction;
import dev.copal.sql.effects.SegmentChoice;
import dev.copal.sql.tables.Columns;
import dev.copal.sql.tables.Columns.Partitions;
import dev.copal.trace.model.SegmentInfo;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.stream.Stream;

/**
 * {@code call_spans}. A call either outlives its segment, and then the index has it, or lies inside
 * one, which is replayed only if a call that short is wanted there.
 */
final class CallSpanTable {
  private static final long ESTIMATED_ROWS = 100_000;

  private record Wanted(Ranges times, Ranges lastTimes, Ranges ticks) {
    boolean includes(CallSpan span) {
      return times.contains(span.time())
          && lastTimes.contains(span.lastTime())
          && ticks.contains(span.ticks());
    }
  }

  private final Recording recording;
  private final CallSpans spans;

  CallSpanTable(Program program) {
    recording = program.recording();
    spans = program.callSpans();
  }

  TableFunction table() {
    return new Columns<CallSpan>()
        .integer("time", CallSpan::time)
        .integer("last_time", CallSpan::lastTime)
        .integer("ticks", CallSpan::ticks)
        .integer("pid", span -> span.thread().pid())
        .integer("tid", span -> span.thread().tid())
        .integer("depth", CallSpan::depth)
        .text("function", span -> span.callee().name())
        .integer("pc", span -> span.callee().pc())
        .table("copal_call_spans", ESTIMATED_ROWS, this::plan);
  }

  private Partitions<CallSpan> plan(Filter filter) {
    Wanted wanted =
        new Wanted(filter.ranges("time"), filter.ranges("last_time"), filter.ranges("ticks"));
    NavigableMap<Long, CallSpan> outliving = spans.crossing();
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
          List<CallSpan> inside =
              last
                  ? List.of()
                  : spans.inside(
                      numbers[place], !wanted.ticks().overlaps(1, CallSpans.LONG_CALL - 1));
          return Stream.concat(outliving.subMap(from, to).values().stream(), inside.stream())
              .filter(wanted::includes)
              .sorted(Comparator.comparingLong(CallSpan::time))
              .toList();
        });
  }
}
