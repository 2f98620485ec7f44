package dev.copal.diagnosis.anomalies;

import dev.copal.base.Progress;
import dev.copal.index.Recording;
import dev.copal.program.Program;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Ranks the functions in which a run departs from a profile. */
public final class Anomalies {
  /** Below this score, passing runs depart as often. */
  private static final double STANDS_OUT = 0.45;

  /** In a run that is known to have failed, a slight lead is better than none. */
  private static final double WORTH_A_LOOK = 0.1;

  /** What a function loses by the departures before its own, which may be their consequence. */
  private static final double LATENESS = 0.5;

  private static final double SKIPPED_LINE = 0.4;

  /** A function and its anomalies, the highest score first. */
  public record Suspect(String function, List<Anomaly> anomalies) {}

  /**
   * The ranking.
   *
   * @param slight how many departures scored too low to be listed
   */
  public record Result(List<Suspect> suspects, int slight) {}

  private Anomalies() {}

  /**
   * Surveys a run.
   *
   * @param slightToo whether to list every departure, however slight
   * @throws TraceException if the profile is of another program or build
   */
  public static Result of(Program program, Profile profile, boolean slightToo, Progress progress) {
    Recording failing = program.recording();
    Probes probes = new Probes(program, profile.points);
    profile.checkBuild(program.builds().ofRun(), failing);
    Survey.run(program, probes, progress);
    Scoring surprise = new Scoring(probes, profile);
    List<Anomaly> all = new ArrayList<>();
    for (Probe probe : probes.all()) {
      Anomaly anomaly = surprise.at(probe);
      if (anomaly != null) {
        all.add(anomaly);
      }
    }
    if (!failing.trace().startsLate() && failing.trace().manifest().extent().closed().isEmpty()) {
      all.addAll(skippedLines(probes.all(), profile));
    }
    double least = slightToo ? 0 : profile.neverEndedLike(failing) ? WORTH_A_LOOK : STANDS_OUT;
    List<Anomaly> listed = all.stream().filter(anomaly -> anomaly.score() >= least).toList();
    return new Result(rank(listed), all.size() - listed.size());
  }

  /** Lines that every passing run ran, in functions that this one entered. */
  private static List<Anomaly> skippedLines(Collection<Probe> probes, Profile profile) {
    Set<Point> ran = new HashSet<>();
    Map<String, Long> lastNewLine = new HashMap<>();
    for (Probe probe : probes) {
      if (probe.point.kind() == Point.Kind.LINE) {
        ran.add(probe.point);
        lastNewLine.merge(probe.point.function(), probe.firstTime, Math::max);
      }
    }
    List<Anomaly> skipped = new ArrayList<>();
    profile.points.forEach(
        (point, values) -> {
          Long time = lastNewLine.get(point.function());
          if (point.kind() == Point.Kind.LINE
              && values.runs == profile.runs
              && time != null
              && !ran.contains(point)) {
            skipped.add(
                Anomaly.at(
                    point,
                    time,
                    new Departure.Skips(),
                    SKIPPED_LINE * Scoring.support(profile.runs)));
          }
        });
    return skipped;
  }

  private static List<Suspect> rank(List<Anomaly> anomalies) {
    Map<String, List<Anomaly>> byFunction = new TreeMap<>();
    anomalies.stream()
        .sorted(
            Comparator.comparingDouble(Anomaly::score)
                .reversed()
                .thenComparingLong(Anomaly::time)
                .thenComparing(Anomaly::where))
        .forEach(
            anomaly ->
                byFunction
                    .computeIfAbsent(anomaly.function(), _ -> new ArrayList<>())
                    .add(anomaly));
    List<Suspect> suspects = new ArrayList<>();
    byFunction.forEach((function, found) -> suspects.add(new Suspect(function, found)));
    suspects.sort(Comparator.comparingLong(suspect -> suspect.anomalies().getFirst().time()));
    Map<String, Double> merit = new HashMap<>();
    double earlier = 0;
    for (Suspect suspect : suspects) {
      double score = suspect.anomalies().getFirst().score();
      merit.put(suspect.function(), score / (1 + LATENESS * Math.log1p(earlier)));
      earlier += score * score;
    }
    suspects.sort(
        Comparator.comparingDouble(suspect -> -merit.getOrDefault(suspect.function(), 0.0)));
    return suspects;
  }
}
