package dev.copal.diagnosis.narrator;

import dev.copal.diagnosis.anomalies.Departure;
import dev.copal.diagnosis.anomalies.Point;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The words for how a run departs from the passing ones. */
final class AnomalyWords {
  private AnomalyWords() {}

  static String of(Departure departure) {
    return switch (departure) {
      case Departure.Skips _ -> contrast("to run", false, "it never does");
      case Departure.NewCode(boolean branch, boolean rare) ->
          branch ? contrast("never", rare, "it happens") : contrast("not to run", rare, "it runs");
      case Departure.NewSort(Point.Kind kind, long expected, long seen, boolean rare) ->
          contrast(value(kind, expected), rare, value(kind, seen));
      case Departure.OutOfRange out ->
          contrast(
              range(out),
              false,
              value(out.kind(), out.first())
                  + (out.farthest() == out.first()
                      ? ""
                      : ", later " + value(out.kind(), out.farthest())));
      case Departure.OddBits(long mask, long expected, long seen) ->
          contrast(
              "bits " + Words.hex(mask) + " to be " + Words.hex(expected), false, Words.hex(seen));
    };
  }

  private static String contrast(String expected, boolean rare, String seen) {
    return "expected " + expected + (rare ? " (but for one passing run)" : "") + "; seen: " + seen;
  }

  private static String range(Departure.OutOfRange out) {
    return value(out.kind(), out.lowest())
        + (out.lowest() == out.highest() ? "" : " to " + value(out.kind(), out.highest()))
        + (out.orAddress() ? " or an address" : "");
  }

  private static String value(Point.Kind kind, long value) {
    return switch (kind) {
      case FLOATING -> Double.toString(kind.number(value));
      case UNSIGNED -> Long.toUnsignedString(value);
      case POINTER -> sorts(value, "null", "not null");
      case ADDRESS -> sorts(value, "no address", "an address");
      case CHANGE -> sorts(value, "a fall", "no change", "a rise");
      case ORDER -> sorts(value, "less", "equal", "greater");
      case EQUALITY -> sorts(value, "unequal", "equal");
      case OVERFLOW -> sorts(value, "no overflow", "overflow");
      case BORROW -> sorts(value, "no borrow", "borrow");
      case SIGNED, UNTYPED, LINE, LIBRARY_LINE, BRANCH -> Long.toString(value);
    };
  }

  private static String sorts(long bits, String... names) {
    return IntStream.range(0, names.length)
        .filter(sort -> (bits >> sort & 1) != 0)
        .mapToObj(sort -> names[sort])
        .collect(Collectors.joining(" or "));
  }
}
