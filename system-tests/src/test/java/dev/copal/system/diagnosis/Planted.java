package dev.copal.system.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.Progress;
import dev.copal.diagnosis.anomalies.Anomalies;
import dev.copal.diagnosis.anomalies.Profile;
import dev.copal.program.Program;
import dev.copal.system.recording.InThisJvm;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Pattern;

/** A program under {@code anomalies/} with one of its bugs planted: see {@code planted.h}. */
record Planted(String program, int number, String function, String bug) {
  private static final int MOST_SEEDS = 200;
  private static final Pattern BUG = Pattern.compile("// bug (\\d+), in (\\w+): (.*)");
  private static final List<String> LEVELS = List.of("-O2", "-O0", "-O2 -fno-inline");

  /** Traces of the first seed that fails and of the first that pass. */
  record Runs(Path failing, List<Path> passing) {}

  static List<Planted> in(String program) throws IOException {
    return BUG.matcher(Files.readString(source(program)))
        .results()
        .map(at -> new Planted(program, Integer.parseInt(at.group(1)), at.group(2), at.group(3)))
        .sorted(Comparator.comparingInt(Planted::number))
        .toList();
  }

  String name() {
    return program + "-" + number;
  }

  String flags() {
    return LEVELS.get(number % LEVELS.size());
  }

  Path compile() {
    return Guests.compile(source(program), (flags() + " -DBUG=" + number).split(" ", -1));
  }

  /** With {@code -Danomalies.traces=DIR}, the traces are kept there and used again. */
  Runs record(int passingRuns) throws IOException {
    String kept = System.getProperty("anomalies.traces");
    Path directory =
        kept == null ? Scratch.directory(name()) : Path.of(kept, name()).toAbsolutePath();
    List<Path> passing = new ArrayList<>();
    for (int run = 1; run <= passingRuns; run++) {
      passing.add(directory.resolve("passing-" + run));
    }
    Runs runs = new Runs(directory.resolve("failing"), passing);
    List<Path> failingLeft = new ArrayList<>(List.of(runs.failing()));
    List<Path> passingLeft = new ArrayList<>(passing);
    if (Files.exists(runs.failing()) && Files.exists(passing.getLast())) {
      return runs;
    }
    Path correct = Guests.compile(source(program), "-O0", "-DBUG=0");
    Path faulty = compile();
    for (int seed = 1; !failingLeft.isEmpty() || !passingLeft.isEmpty(); seed++) {
      if (seed > MOST_SEEDS) {
        throw new AssertionError(name() + " fails too often or too seldom");
      }
      Outcome expected = run(correct, seed);
      boolean passes = run(faulty, seed).equals(expected);
      List<Path> left = passes ? passingLeft : failingLeft;
      if (!left.isEmpty()) {
        List<String> environment = List.of("EXPECTED=" + expected.out());
        int status =
            InThisJvm.record(
                left.removeFirst(), OptionalLong.empty(), environment, faulty, "" + seed);
        assertThat(status == 0).as("%s passes with seed %d", name(), seed).isEqualTo(passes);
      }
    }
    return runs;
  }

  private static Outcome run(Path executable, int seed) {
    return Outcome.of(List.of(executable.toString(), "" + seed));
  }

  private static Path source(String program) {
    return Guests.RESOURCES.resolve("anomalies/" + program + ".c");
  }

  static Profile learn(List<Path> traces) {
    Profile profile = new Profile();
    traces.forEach(trace -> profile.learn(Program.open(trace, Progress.NONE), Progress.NONE));
    return profile;
  }

  static List<Anomalies.Suspect> suspects(Path trace, Profile profile) {
    return Anomalies.of(Program.open(trace, Progress.NONE), profile, false, Progress.NONE)
        .suspects();
  }
}
