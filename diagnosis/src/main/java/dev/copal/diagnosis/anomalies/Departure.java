package dev.copal.diagnosis.anomalies;

/**
 * How a run departs from the passing ones at a point. Values are as {@link Point.Kind} encodes
 * them. A departure is {@code rare} if one passing run did the same.
 */
public sealed interface Departure {
  /** Every passing run ran a line, and this one does not. */
  record Skips() implements Departure {}

  /** It runs a line, or takes a branch one way, that passing runs did not. */
  record NewCode(boolean branch, boolean rare) implements Departure {}

  /** {@code expected} has a bit for each sort that passing runs had. */
  record NewSort(Point.Kind kind, long expected, long seen, boolean rare) implements Departure {}

  /** {@code orAddress} says that passing runs also had addresses there. */
  record OutOfRange(
      Point.Kind kind, long lowest, long highest, boolean orAddress, long first, long farthest)
      implements Departure {}

  /** The bits of {@code mask} were always {@code expected}. */
  record OddBits(long mask, long expected, long seen) implements Departure {}
}
