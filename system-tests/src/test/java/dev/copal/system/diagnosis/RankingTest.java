package dev.copal.system.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.diagnosis.anomalies.Anomalies;
import dev.copal.diagnosis.anomalies.Profile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Prints the rows of docs/reference/ranking.md for the bugs whose names match the property. */
@EnabledIfSystemProperty(named = "anomalies.evaluate", matches = ".+")
class RankingTest {
  private static final int LEARNED_RUNS = 8;
  private static final int OTHER_PASSING_RUNS = 2;

  @Test
  void mostFaultyFunctionsAreInTheTopFiveAndMostPassingRunsAreQuiet() throws IOException {
    List<Planted> bugs =
        Stream.concat(Planted.in("cache").stream(), Planted.in("calculator").stream())
            .filter(bug -> bug.name().matches(System.getProperty("anomalies.evaluate")))
            .toList();
    int found = 0;
    List<Integer> allNoise = new ArrayList<>();
    for (Planted bug : bugs) {
      Planted.Runs runs = bug.record(LEARNED_RUNS + OTHER_PASSING_RUNS);
      Profile learned = Planted.learn(runs.passing().subList(0, LEARNED_RUNS));
      List<Path> others = runs.passing().subList(LEARNED_RUNS, runs.passing().size());
      List<Anomalies.Suspect> suspects = Planted.suspects(runs.failing(), learned);
      int rank =
          1 + suspects.stream().map(Anomalies.Suspect::function).toList().indexOf(bug.function());
      found += rank >= 1 && rank <= 5 ? 1 : 0;
      List<Integer> noise =
          others.stream().map(trace -> Planted.suspects(trace, learned).size()).toList();
      allNoise.addAll(noise);
      System.out.printf(
          "| %s | `%s` | `%s`: %s | %s | %d | %s |%n",
          bug.name(),
          bug.flags(),
          bug.function(),
          bug.bug(),
          rank == 0 ? "not listed" : rank,
          suspects.size(),
          noise.stream().map(String::valueOf).collect(Collectors.joining(", ")));
    }
    assertThat(found).isGreaterThan(bugs.size() / 2);
    assertThat(Collections.frequency(allNoise, 0)).isGreaterThan(allNoise.size() / 2);
  }
}
