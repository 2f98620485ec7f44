package dev.copal.cli.explain;

import dev.copal.cli.output.ClosedPipeException;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.cli.output.StandardOutput;
import dev.copal.diagnosis.diff.Diff;
import dev.copal.diagnosis.diff.Divergence;
import dev.copal.diagnosis.narrator.Narrator;
import dev.copal.program.Program;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code copal diff}. */
@Command(
    name = "diff",
    description = "Finds where two runs of one program first part, and why.",
    footer = "The exit status is 0 if the runs do not part, 1 if they do, and 2 after trouble.")
public final class DiffCommand implements Callable<Integer> {
  private static final int PARTED = 1;

  @Parameters(index = "0", paramLabel = "DIR1", description = "One trace, called A.")
  private Path first = Path.of("");

  @Parameters(index = "1", paramLabel = "DIR2", description = "The other, called B.")
  private Path second = Path.of("");

  @Option(
      names = "--top",
      paramLabel = "N",
      description = "How many partings to explain (default: 3).")
  private int top = 3;

  @Override
  public Integer call() throws IOException {
    Reports.checkTop(top);
    Diff.Result result;
    try (SegmentProgress indexing = new SegmentProgress("indexing");
        SegmentProgress progress = new SegmentProgress("comparing")) {
      result =
          Diff.of(Program.open(first, indexing), Program.open(second, indexing), top, progress);
    }
    try {
      StandardOutput.print(lines(result, first, second));
    } catch (ClosedPipeException _) {
      // The status still gives the answer.
    }
    return result.divergences().isEmpty() ? 0 : PARTED;
  }

  static List<String> lines(Diff.Result result, Path first, Path second) {
    List<String> lines = new ArrayList<>();
    lines.add(
        result.divergences().isEmpty()
            ? "The runs do not part."
            : "The runs part. A is " + first + ", B is " + second + ".");
    for (Divergence divergence : result.divergences()) {
      lines.add("");
      lines.add(Narrator.tell(divergence));
      if (divergence.instruction() != null) {
        lines.add("  last in common: " + divergence.instruction());
      }
      if (divergence.decider() != null) {
        lines.add("  decided by: " + Narrator.tell(divergence.decider()));
      }
      addSide(lines, "A", divergence.first());
      addSide(lines, "B", divergence.second());
    }
    lines.add("");
    if (!result.unexplained().isEmpty()) {
      lines.add(
          "Later partings (--top explains more): "
              + result.unexplained().stream()
                  .map(Narrator::tell)
                  .distinct()
                  .collect(Collectors.joining(", ")));
    }
    lines.add(tell(result.compared()));
    if (!result.passedOver().isEmpty()) {
      lines.add("Passed over:");
      result
          .passedOver()
          .forEach(
              (why, count) ->
                  lines.add(String.format(Locale.ROOT, "  %s: %,d", Narrator.tell(why), count)));
    }
    if (!result.divergences().isEmpty()) {
      lines.add("To go further:");
      lines.add(Reports.gdbCommand(first, result.divergences().getFirst().first().spot().time()));
      lines.add(Reports.gdbCommand(second, result.divergences().getFirst().second().spot().time()));
    }
    return lines;
  }

  private static void addSide(List<String> lines, String name, Divergence.Side side) {
    lines.add(
        "  %s, tid %d, time %d: %s"
            .formatted(name, side.spot().tid(), side.spot().time(), Narrator.tell(side.outcome())));
    if (!side.values().isEmpty()) {
      lines.add(
          "    with "
              + side.values().stream().map(Narrator::tell).collect(Collectors.joining(", ")));
    }
    for (Divergence.Hop hop : side.origin()) {
      lines.add("    time " + hop.time() + "  " + Narrator.tell(hop));
    }
    side.remarks().forEach(remark -> lines.add("    " + Narrator.tell(remark)));
  }

  private static String tell(Diff.Compared compared) {
    return switch (compared) {
      case Diff.Compared.Threads(int pairs, long instructions) ->
          String.format(
              Locale.ROOT,
              "Compared %,d %s; %,d instructions of the program's own code agree.",
              pairs,
              pairs == 1 ? "thread" : "threads",
              instructions);
      case Diff.Compared.Calls(long first, long second) ->
          String.format(Locale.ROOT, "Compared call by call: %,d in A, %,d in B.", first, second);
    };
  }
}
