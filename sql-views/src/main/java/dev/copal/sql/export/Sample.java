package dev.copal.sql.export;

import static java.util.stream.Collectors.joining;

import dev.copal.trace.store.Trace;
import java.util.List;
import java.util.stream.LongStream;

/**
 * Short windows spread over a range. Sizes are estimated by really exporting these, because bytes
 * per row differ tenfold between programs.
 *
 * @param scale how many times longer the range is than the windows together
 */
record Sample(List<TimeRange> windows, double scale) {
  private static final int WINDOWS = 6;
  private static final long WINDOW_TICKS = 1 << 16;

  static Sample of(Trace trace, TimeRange asked) {
    TimeRange range = asked.within(trace);
    long ticks = range.ticks();
    if (ticks <= WINDOWS * WINDOW_TICKS) {
      return new Sample(List.of(range), 1);
    }
    long stride = ticks / WINDOWS;
    return new Sample(
        LongStream.range(0, WINDOWS)
            .map(window -> range.first() + window * stride + (stride - WINDOW_TICKS) / 2)
            .mapToObj(start -> new TimeRange(start, start + WINDOW_TICKS - 1))
            .toList(),
        (double) ticks / (WINDOWS * WINDOW_TICKS));
  }

  String contains(String column) {
    return windows.stream().map(window -> window.contains(column)).collect(joining(" OR "));
  }

  long extrapolate(long sampledBytes) {
    return Math.round(sampledBytes * scale);
  }
}
