package dev.copal.cli.record;

import dev.copal.cli.Caller;
import dev.copal.cli.CommandFailure;
import dev.copal.dbt.Launch;
import dev.copal.dbt.Recorder;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.linux.ParkedOutput;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code copal record}. */
@Command(
    name = "record",
    customSynopsis = "copal record [OPTION]... [--] PROGRAM ARG...",
    description = "Runs a program, records all that it and its children do, and indexes that.",
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {
      "N:the program's own, or 128 + N after signal N",
      "125:recording failed",
      "126:the program cannot be run",
      "127:the program was not found"
    })
public final class RecordCommand implements Callable<Integer> {
  private static final int KILLED = 128;

  private record Recorded(Path trace, int status) {}

  @Mixin private TraceOptions traces = new TraceOptions();

  @Mixin private ProgramOptions program = new ProgramOptions();

  /**
   * Records the program that makes up the last of our own arguments, for another command, and
   * returns its trace.
   */
  public static Path record(
      int argumentCount, @Nullable Path output, boolean force, boolean divertOutput)
      throws IOException {
    RecordCommand command = new RecordCommand();
    command.traces.output = output;
    command.traces.force = force;
    try (var _ = new ParkedOutput(divertOutput)) {
      Path trace = command.record(Caller.launch(argumentCount, false)).trace;
      Recorder.standDown();
      return trace;
    } catch (CommandFailure failure) {
      // The statuses of record are not the other command's.
      throw new CommandFailure(String.valueOf(failure.getMessage()));
    }
  }

  @Override
  public Integer call() throws IOException {
    return record(program.launch()).status;
  }

  private Recorded record(Launch launch) throws IOException {
    traces.check();
    try (Recorder recorder = new Recorder(launch, traces.manner());
        TraceDirectory created =
            TraceDirectory.create(traces.output, traces.force, traces.window.mayNeverOpen())) {
      recorder.standIn();
      Recorder.Outcome outcome =
          traces.record(recorder, created.path(), "", program::addSources).outcome().orElseThrow();
      return new Recorded(
          created.path(), outcome.signal() != 0 ? KILLED + outcome.signal() : outcome.exitCode());
    } catch (RecordingFailure failure) {
      throw WindowSeries.explain(failure);
    }
  }
}
