package dev.copal.cli.explain;

import dev.copal.cli.output.ClosedPipeException;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.cli.output.StandardOutput;
import dev.copal.diagnosis.diff.Diff;
import dev.copal.diagnosis.diff.Divergence;
import dev.copal.index.Recording;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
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
          Diff.of(Recording.open(first, indexing), Recording.open(second, indexing), top, progress);
    }
    try {
      StandardOutput.print(lines(result, first, second));
    } catch (ClosedPipeException _) {
      // The status still gives the answer.
    }
    return result.partings().isEmpty() ? 0 : PARTED;
  }

  static List<String> lines(Diff.Result result, Path first, Path second) {
    List<String> lines = new ArrayList<>();
    lines.add(
        result.partings().isEmpty()
            ? "The runs do not part."
            : "The runs part. A is " + first + ", B is " + second + ".");
    for (Divergence parting : result.partings()) {
      lines.add("");
      lines.add(heading(parting));
      if (parting.instruction() != null) {
        lines.add("  last in common: " + parting.instruction());
      }
      if (parting.deciding() != null) {
        lines.add("  decided by: " + parting.deciding());
      }
      addSide(lines, "A", parting.first());
      addSide(lines, "B", parting.second());
    }
    lines.add("");
    if (!result.unexplained().isEmpty()) {
      lines.add("Later partings (--top explains more): " + String.join(", ", result.unexplained()));
    }
    lines.add(
        String.format(
            Locale.ROOT,
            "Compared %,d %s; %,d instructions of the program's own code agree.",
            result.threads(),
            result.threads() == 1 ? "thread" : "threads",
            result.instructions()));
    if (!result.passedOver().isEmpty()) {
      lines.add("Passed over:");
      result.passedOver().forEach(line -> lines.add("  " + line));
    }
    if (!result.partings().isEmpty()) {
      lines.add("To go further:");
      lines.add(Reports.gdbCommand(first, result.partings().getFirst().first().spot().time()));
      lines.add(Reports.gdbCommand(second, result.partings().getFirst().second().spot().time()));
    }
    return lines;
  }

  private static String heading(Divergence parting) {
    String what =
        switch (parting.kind()) {
          case PATH -> "the paths part in ";
          case END -> "one run ends after ";
          case KILLED -> "one run gets no further than ";
          case OUTPUT -> "the output differs, from ";
          case STATUS -> "the exit status differs, from ";
        };
    return parting.who() + ": " + what + parting.first().spot().where();
  }

  private static void addSide(List<String> lines, String name, Divergence.Side side) {
    lines.add(
        "  %s, tid %d, time %d: %s"
            .formatted(name, side.spot().tid(), side.spot().time(), side.outcome()));
    if (!side.values().isEmpty()) {
      lines.add("    with " + String.join(", ", side.values()));
    }
    for (Divergence.Hop hop : side.origin()) {
      lines.add(
          "    time "
              + hop.time()
              + "  "
              + (hop.where().isEmpty() ? "" : hop.where() + "  ")
              + hop.what());
    }
    side.remarks().forEach(remark -> lines.add("    " + remark));
  }
}
