package dev.copal.cli.explain;

import dev.copal.cli.CommandFailure;
import dev.copal.cli.TraceLocation;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.cli.output.StandardOutput;
import dev.copal.diagnosis.why.Crashes;
import dev.copal.diagnosis.why.Explanation;
import dev.copal.index.Recording;
import dev.copal.program.Program;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code copal why}. */
@Command(name = "why", description = "Explains a crash: what happened, where, and what caused it.")
public final class WhyCommand implements Callable<Integer> {
  @Parameters(
      arity = "0..1",
      paramLabel = "DIR",
      description = "The trace (default: the newest here).")
  private @Nullable Path directory;

  @Option(
      names = "--pid",
      paramLabel = "N",
      description = "The process (default: the one that crashed).")
  private @Nullable Integer pid;

  @Override
  public Integer call() throws IOException {
    Path trace = TraceLocation.resolve(directory);
    List<String> lines;
    try (SegmentProgress progress = new SegmentProgress("reading the trace")) {
      Program program = Program.open(trace, progress);
      Recording recording = program.recording();
      if (pid != null && recording.processes().at(pid, 0) == null) {
        throw new CommandFailure("the trace has no process " + pid);
      } else if (recording.processes().all().isEmpty()) {
        throw new CommandFailure("the trace has no process");
      }
      Explanation explanation =
          new Crashes(program).explain(pid == null ? OptionalInt.empty() : OptionalInt.of(pid));
      lines = new WhyText(explanation, trace, recording.processes().all().getFirst().pid()).lines();
    }
    StandardOutput.print(lines);
    return 0;
  }
}
