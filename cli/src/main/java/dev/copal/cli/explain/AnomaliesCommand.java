package dev.copal.cli.explain;

import dev.copal.cli.CommandFailure;
import dev.copal.cli.Failures;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.cli.output.StandardOutput;
import dev.copal.diagnosis.anomalies.Anomalies;
import dev.copal.diagnosis.anomalies.Anomaly;
import dev.copal.diagnosis.anomalies.Profile;
import dev.copal.diagnosis.narrator.Narrator;
import dev.copal.program.Program;
import dev.copal.program.names.ShortNames;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code copal anomalies}. */
@Command(
    name = "anomalies",
    description = "Ranks what a failing run does that passing runs never did.")
public final class AnomaliesCommand implements Callable<Integer> {
  private static final int SHOWN_PER_FUNCTION = 3;

  @Parameters(index = "0", paramLabel = "FAILING", description = "The trace to examine.")
  private Path failing = Path.of("");

  @Parameters(index = "1..*", paramLabel = "PASSING", description = "Traces to learn from.")
  private List<Path> passing = new ArrayList<>();

  @Option(names = "--profile", paramLabel = "FILE", description = "Start from a saved profile.")
  private @Nullable Path saved;

  @Option(names = "--save", paramLabel = "FILE", description = "Save what was learned.")
  private @Nullable Path destination;

  @Option(
      names = "--top",
      paramLabel = "N",
      description = "How many functions to list (default: 10).")
  private int top = 10;

  @Option(names = "--all", description = "List every departure, however slight.")
  private boolean all;

  @Override
  public Integer call() throws IOException {
    Reports.checkTop(top);
    if (passing.isEmpty() && saved == null) {
      throw new CommandFailure(
          Failures.USAGE, "give at least one passing trace, or --profile FILE");
    }
    if (destination != null) {
      Profile.checkDestination(destination);
    }
    SegmentProgress examining = new SegmentProgress("examining");
    Program examined = Program.open(failing, examining);
    Profile profile = saved == null ? new Profile() : Profile.load(saved);
    for (Path trace : passing) {
      try (SegmentProgress progress =
          new SegmentProgress("learning from run " + (profile.runs() + 1))) {
        profile.learn(Program.open(trace, progress), progress);
      }
    }
    if (destination != null) {
      profile.save(destination);
    }
    Anomalies.Result result;
    try (examining) {
      result = Anomalies.of(examined, profile, all, examining);
    }
    StandardOutput.print(lines(result, profile.runs()));
    return 0;
  }

  private List<String> lines(Anomalies.Result result, int runs) {
    List<Anomalies.Suspect> suspects = result.suspects();
    List<String> lines = new ArrayList<>();
    String against = runs + (runs == 1 ? " passing run" : " passing runs");
    lines.add(
        suspects.isEmpty()
            ? "Nothing in " + failing + " stands out against " + against + "."
            : "Where " + failing + " departs from " + against + ":");
    for (int rank = 1; rank <= Math.min(top, suspects.size()); rank++) {
      List<Anomaly> found = suspects.get(rank - 1).anomalies();
      lines.add(rank + ". " + ShortNames.of(suspects.get(rank - 1).function()));
      for (Anomaly each : found.subList(0, Math.min(SHOWN_PER_FUNCTION, found.size()))) {
        lines.add(
            String.format(
                Locale.ROOT,
                "   %s, time %d, %s: %s (score %.2f)",
                each.where(),
                each.time(),
                each.subject(),
                Narrator.tell(each.departure()),
                each.score()));
      }
      if (found.size() > SHOWN_PER_FUNCTION) {
        lines.add("   and " + (found.size() - SHOWN_PER_FUNCTION) + " more");
      }
    }
    if (suspects.size() > top) {
      lines.add("Functions not listed (--top lists more): " + (suspects.size() - top));
    }
    if (result.slight() > 0) {
      lines.add("Departures too slight to list (--all lists them): " + result.slight());
    }
    if (!suspects.isEmpty()) {
      lines.add("To go further:");
      lines.add(Reports.gdbCommand(failing, suspects.getFirst().anomalies().getFirst().time()));
    }
    return lines;
  }
}
