package dev.copal.cli.explain;

import dev.copal.cli.CommandFailure;
import dev.copal.cli.Failures;
import dev.copal.cli.TraceLocation;
import dev.copal.cli.WholeNumber;
import dev.copal.cli.check.ArenaOptions;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.cli.output.StandardOutput;
import dev.copal.diagnosis.check.Arenas;
import dev.copal.diagnosis.why.Crashes;
import dev.copal.diagnosis.why.Explanation;
import dev.copal.index.Recording;
import dev.copal.program.Program;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code copal why}. */
@Command(
    name = "why",
    description = "Explains how a run ended, or a moment, a value or a line of its output.")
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

  @Option(
      names = "--time",
      paramLabel = "T",
      converter = WholeNumber.class,
      description = "Explain this moment, or look for the value or the line then.")
  private @Nullable Long time;

  @Option(
      names = "--value",
      paramLabel = "EXPRESSION",
      description = "Explain this value (default time: that of the failure).")
  private @Nullable String value;

  @Option(
      names = "--output",
      paramLabel = "TEXT",
      description = "Explain the first line of output that has this text.")
  private @Nullable String output;

  @Mixin private ArenaOptions arenas = new ArenaOptions();

  @Override
  public Integer call() throws IOException {
    if (value != null && output != null) {
      throw new CommandFailure(Failures.USAGE, "give --value or --output, but not both");
    }
    Arenas named = arenas.parse();
    Path trace = TraceLocation.resolve(directory);
    List<String> lines;
    try (SegmentProgress progress = new SegmentProgress("reading the trace")) {
      Program program = Program.open(trace, progress);
      Recording recording = program.recording();
      if (pid != null && recording.processes().at(pid, 0) == null) {
        throw new CommandFailure("the trace has no process " + pid);
      } else if (recording.processes().all().isEmpty()) {
        throw new CommandFailure("the trace has no process");
      } else if (recording.firstTime() >= recording.endTime()) {
        throw new CommandFailure("the trace ends before its first instruction");
      }
      Explanation explanation = ask(new Crashes(program, named));
      lines = new WhyText(explanation, trace, recording.processes().all().getFirst().pid()).lines();
    }
    StandardOutput.print(lines);
    return 0;
  }

  private Explanation ask(Crashes crashes) {
    OptionalInt process = pid == null ? OptionalInt.empty() : OptionalInt.of(pid);
    OptionalLong when = time == null ? OptionalLong.empty() : OptionalLong.of(time);
    try {
      return value != null
          ? crashes.explainValue(value, when, process)
          : output != null
              ? crashes.explainOutput(output, when, process)
              : time != null ? crashes.explainMoment(time) : crashes.explain(process);
    } catch (IllegalArgumentException e) {
      throw new CommandFailure(String.valueOf(e.getMessage()));
    }
  }
}
