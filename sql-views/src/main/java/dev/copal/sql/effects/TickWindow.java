package dev.copal.sql.effects;

import dev.copal.sql.duckdb.Ranges;
import dev.copal.trace.model.SegmentInfo;
import java.util.List;

/**
 * The ticks of a segment that a filter on time leaves.
 *
 * @param end after the last; it may be one more than the segment has, since the rounds of a {@code
 *     rep} can come in the segment before their instruction's tick
 * @param hasGaps whether some ticks between the two are not wanted
 */
record TickWindow(int first, int end, boolean hasGaps) {
  static TickWindow of(SegmentInfo segment, Ranges times) {
    List<Ranges.Range> inside =
        times.intersect(Ranges.between(segment.startTime(), segment.endTime())).asList();
    return inside.isEmpty()
        ? new TickWindow(0, 0, false)
        : new TickWindow(
            (int) (inside.getFirst().low() - segment.startTime()),
            (int) (inside.getLast().high() - segment.startTime()) + 1,
            inside.size() > 1);
  }
}
