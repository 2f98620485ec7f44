package dev.copal.sql.export;

import dev.copal.sql.text.Numbers;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.store.Trace;
import java.util.ArrayList;
import java.util.List;

/** The times from {@code first} to {@code last}, both included. */
public record TimeRange(long first, long last) {
  public static final TimeRange ALL = new TimeRange(Long.MIN_VALUE, Long.MAX_VALUE);

  /**
   * Reads {@code T1..T2}, where either end may be left out.
   *
   * @throws IllegalArgumentException with a message for the user
   */
  public static TimeRange parse(String text) {
    String[] ends = text.split("\\.\\.", -1);
    if (ends.length != 2) {
      throw new IllegalArgumentException("'" + text + "' is not a range like 1000..2000");
    }
    TimeRange range = new TimeRange(end(ends[0], ALL.first), end(ends[1], ALL.last));
    if (range.first > range.last) {
      throw new IllegalArgumentException(text + " ends before it starts");
    }
    return range;
  }

  private static long end(String text, long open) {
    return text.isBlank() ? open : Numbers.parse(text.strip());
  }

  /** The part that the trace covers, which may have no ticks. */
  TimeRange within(Trace trace) {
    return new TimeRange(Math.max(first, trace.startTime()), Math.min(last, trace.endTime() - 1));
  }

  /** Only for a range {@link #within} a trace. */
  long ticks() {
    return last < first ? 0 : last - first + 1;
  }

  /** Cuts this into parts of about that many ticks, between segments so each is decoded once. */
  List<TimeRange> split(List<SegmentInfo> segments, long ticks) {
    List<TimeRange> parts = new ArrayList<>();
    long start = first;
    for (SegmentInfo segment : segments) {
      long cut = segment.startTime();
      long filled = cut - Math.max(start, segments.getFirst().startTime());
      if (filled >= ticks && cut <= last) {
        parts.add(new TimeRange(start, cut - 1));
        start = cut;
      }
    }
    parts.add(new TimeRange(start, last));
    return parts;
  }

  String contains(String column) {
    return column + " BETWEEN " + first + " AND " + last;
  }
}
