package dev.copal.diagnosis.anomalies;

import java.util.Comparator;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Scores what a run did at one point against what passing runs did there. */
final class Scoring {
  /** A line that is new in a function that is not. */
  private static final double NEW_LINE = 0.8;

  private static final double NEW_FUNCTION = 0.6;

  /** A container takes new paths as it grows, so those are only slight leads. */
  private static final double IN_LIBRARY = 0.5;

  /** A new way of a branch, as a share of a new line. */
  private static final double NEW_BRANCH = 0.8;

  /** For any step beyond a bound that every run reached and none passed. */
  private static final double FIRM_BOUND = 0.7;

  private static final double NEW_SIGN = 0.9;
  private static final double ODD_BITS = 0.7;
  private static final double UNTYPED = 0.6;

  private static final double WRONG_SORT = 0.8;

  /** Two values are equal, or in a new order, for the first time: that is often harmless. */
  private static final double COINCIDENCE = 0.45;

  /** The share left if one passing run did the same. A bug may strike and do no harm. */
  private static final double RARE = 0.4;

  private static final int ENOUGH_RUNS = 4;

  /** With fewer values than this, bits and sorts are often fixed by chance. */
  private static final int ENOUGH_VALUES = 16;

  private final Probes probes;
  private final int runs;
  private final Set<String> knownFunctions;

  Scoring(Probes probes, Profile profile) {
    this.probes = probes;
    runs = profile.runs;
    knownFunctions =
        profile.points.keySet().stream().map(Point::function).collect(Collectors.toSet());
  }

  /** More runs that agree make a departure less likely to be chance. */
  static double support(long runs) {
    return runs / (runs + 0.5);
  }

  @Nullable Anomaly at(Probe probe) {
    ValueRange learned = probe.learned;
    Point.Kind kind = probe.point.kind();
    if (kind == Point.Kind.LINE || kind == Point.Kind.LIBRARY_LINE || kind == Point.Kind.BRANCH) {
      return newCode(probe, learned == null ? 0 : learned.runs);
    } else if (learned == null || learned.count == 0) {
      return null;
    } else if (kind.hasSorts()) {
      return newSort(probe, learned);
    }
    return Stream.of(outOfRange(probe, learned), oddBits(probe, learned))
        .filter(Objects::nonNull)
        .max(Comparator.comparingDouble(Anomaly::score))
        .orElse(null);
  }

  private @Nullable Anomaly newCode(Probe probe, int runsWithIt) {
    Point point = probe.point;
    boolean rare = runsWithIt == 1 && runs >= ENOUGH_RUNS;
    if (runsWithIt > 0 && !rare) {
      return null;
    }
    double score =
        (knownFunctions.contains(point.function()) ? NEW_LINE : NEW_FUNCTION)
            * support(runs)
            * (point.kind() == Point.Kind.LIBRARY_LINE ? IN_LIBRARY : 1)
            * (rare ? RARE : 1);
    boolean branch = point.kind() == Point.Kind.BRANCH;
    return Anomaly.at(
        point,
        probe.firstTime,
        new Departure.NewCode(branch, rare),
        branch ? score * NEW_BRANCH : score);
  }

  private @Nullable Anomaly newSort(Probe probe, ValueRange learned) {
    Point.Kind kind = probe.point.kind();
    boolean rare = probe.firstOutside == null && learned.runs >= ENOUGH_RUNS;
    Probe.Sighting odd = rare ? probe.firstRare : probe.firstOutside;
    if (odd == null) {
      return null;
    }
    double score =
        switch (kind) {
          case OVERFLOW -> 1;
          case POINTER, ADDRESS, BORROW -> WRONG_SORT;
          case CHANGE -> odd.value() == Point.Kind.order(0, 0) ? COINCIDENCE : WRONG_SORT;
          default -> COINCIDENCE;
        };
    score *= beyondChance(learned, odd) * learned.count / (learned.count + ENOUGH_VALUES);
    Departure departure =
        new Departure.NewSort(kind, rare ? learned.setAgain : learned.everSet, odd.value(), rare);
    return anomaly(probe, learned, odd, departure, score * (rare ? RARE : 1));
  }

  private @Nullable Anomaly outOfRange(Probe probe, ValueRange learned) {
    Point.Kind kind = probe.point.kind();
    Probe.Sighting outside = probe.firstOutside;
    if (outside == null) {
      return null;
    }
    boolean above = outside.value() > learned.highest;
    long farthest = above ? probe.values.highest : probe.values.lowest;
    Departure departure =
        new Departure.OutOfRange(
            kind, learned.lowest, learned.highest, learned.addresses, outside.value(), farthest);
    return anomaly(probe, learned, outside, departure, beyond(kind, learned, outside, farthest));
  }

  private @Nullable Anomaly oddBits(Probe probe, ValueRange learned) {
    Probe.Sighting odd = probe.firstWithOddBits;
    if (odd == null || learned.count < ENOUGH_VALUES || probe.point.kind() == Point.Kind.FLOATING) {
      return null;
    }
    long bits = learned.brokenBits(odd.value());

    // Runs that repeat a few values fix bits by chance too, so only the lowest bits count in full.
    double score = learned.breaksLowBits(odd.value()) ? ODD_BITS : ODD_BITS / 2;
    return anomaly(
        probe,
        learned,
        odd,
        new Departure.OddBits(bits, learned.everSet & bits, odd.value()),
        score);
  }

  /** After n values, one of the next m sets a record by chance m times in n + m. */
  private static double beyondChance(ValueRange learned, Probe.Sighting odd) {
    return learned.count / (learned.count + odd.earlier() + 1.0);
  }

  private Anomaly anomaly(
      Probe probe, ValueRange learned, Probe.Sighting odd, Departure departure, double score) {
    Point point = probe.point;
    double confidence =
        support(learned.runs)
            * support(learned.count)
            * (point.kind() == Point.Kind.UNTYPED ? UNTYPED : 1);
    return new Anomaly(
        point.function(),
        point.where(),
        odd.time(),
        probes.subjectOf(probe, odd),
        departure,
        confidence * score);
  }

  /** Measures the distance against the range's width, and against how much runs differ. */
  private static double beyond(
      Point.Kind kind, ValueRange learned, Probe.Sighting first, long value) {
    boolean above = value > learned.highest;
    double bound = kind.number(above ? learned.highest : learned.lowest);
    double distance = Math.abs(kind.number(value) - bound);
    double width = kind.number(learned.highest) - kind.number(learned.lowest);
    double spread =
        learned.runs < 2
            ? width
            : Math.abs(bound - kind.number(above ? learned.commonHighest : learned.commonLowest));
    double far = distance / (distance + width + 2 * spread);
    if (Double.isNaN(far)) {
      return 1;
    }
    int reached = above ? learned.runsAtHighest : learned.runsAtLowest;
    double firm =
        FIRM_BOUND * beyondChance(learned, first) * (reached - 1) / Math.max(1, learned.runs - 1);
    double score = firm + (1 - firm) * far;
    boolean newSign = !above && bound >= 0 && kind.number(value) < 0;
    return newSign ? Math.max(score, NEW_SIGN) : score;
  }
}
