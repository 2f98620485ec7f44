package dev.copal.diagnosis.anomalies;

import dev.copal.index.Recording;
import org.jspecify.annotations.Nullable;

/** What one run does at one point, and where it first departs from a profile. */
final class Probe {
  /**
   * A value that departs.
   *
   * @param address where it was stored, or {@link #NOWHERE}
   * @param earlier how many values the run had shown there before it
   */
  record Sighting(long time, long value, long address, long earlier) {}

  static final long NOWHERE = -1;

  final Point point;
  final ValueRange values = new ValueRange();
  final @Nullable ValueRange learned;
  private final boolean hasSorts;
  long firstTime = Recording.NEVER;

  /** The first that is out of range, or of a new sort. */
  @Nullable Sighting firstOutside;

  @Nullable Sighting firstWithOddBits;

  /** The first of a sort that just one passing run had. */
  @Nullable Sighting firstRare;

  Probe(Point point, @Nullable ValueRange learned) {
    this.point = point;
    this.learned = learned;
    hasSorts = point.kind().hasSorts();
  }

  void see(long value, long time) {
    see(value, time, NOWHERE);
  }

  /** Sightings may come in any order. */
  void see(long value, long time, long address) {
    if (learned != null && learned.count > 0 && !learned.allows(value)) {
      boolean outside = hasSorts || value < learned.lowest || value > learned.highest;
      if (outside && isFirst(firstOutside, time)) {
        firstOutside = new Sighting(time, value, address, values.count);
      }
      if (!hasSorts
          && (!outside || learned.breaksLowBits(value))
          && isFirst(firstWithOddBits, time)) {
        firstWithOddBits = new Sighting(time, value, address, values.count);
      }
    } else if (learned != null
        && hasSorts
        && (value & learned.setAgain) == 0
        && isFirst(firstRare, time)) {
      firstRare = new Sighting(time, value, address, values.count);
    }
    values.add(value);
    firstTime = Math.min(firstTime, time);
  }

  private static boolean isFirst(@Nullable Sighting known, long time) {
    return known == null || time < known.time();
  }
}
