package dev.copal.cli.record;

import dev.copal.cli.Caller;
import dev.copal.cli.CommandFailure;
import dev.copal.cli.WholeNumber;
import dev.copal.cli.output.StandardError;
import dev.copal.dbt.Launch;
import dev.copal.dbt.Recorder;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.linux.ParkedOutput;
import dev.copal.program.debuginfo.Debuginfod;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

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

  @Option(
      names = {"-o", "--output"},
      paramLabel = "DIR",
      description = "Where the trace goes (default: the next copal-trace-N here).")
  private @Nullable Path output;

  @Option(names = "--force", description = "Replace the trace that is in DIR.")
  private boolean force;

  @Option(names = "--no-index", description = "Leave the index to the first command that needs it.")
  private boolean noIndex;

  @Option(names = "--chaos", description = "Schedule threads at random, to bring out races.")
  private boolean chaos;

  @Option(
      names = "--seed",
      paramLabel = "N",
      converter = WholeNumber.class,
      description = "The schedule to use (default: any). Implies --chaos.")
  private @Nullable Long seed;

  @Mixin private WindowOptions window = new WindowOptions();

  @Mixin private ProgramOptions program = new ProgramOptions();

  /**
   * Records the program that makes up the last of our own arguments, for another command, and
   * returns its trace.
   */
  public static Path record(
      int argumentCount, @Nullable Path output, boolean force, boolean divertOutput)
      throws IOException {
    RecordCommand command = new RecordCommand();
    command.output = output;
    command.force = force;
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
    window.check();
    if (output != null) {
      TraceDirectory.check(output, force);
    }
    OptionalLong chaosSeed =
        chaos || seed != null ? OptionalLong.of(ChaosSeed.orAny(seed)) : OptionalLong.empty();
    try (Recorder recorder = new Recorder(launch, chaosSeed);
        TraceDirectory created = TraceDirectory.create(output, force, window.mayNeverOpen())) {
      Path directory = created.path();
      recorder.standIn();
      Recorder.Outcome outcome =
          TraceRecording.record(recorder, directory, !noIndex, window, program::addSources);
      Optional<Debuginfod> servers = Debuginfod.of(System.getenv(), StandardError::tell);
      if (servers.isPresent()) {
        LateDebugFiles.addTo(directory, servers);
      }
      if (output == null) {
        System.err.println("copal: the trace is in " + directory);
      }
      return new Recorded(
          directory, outcome.signal() != 0 ? KILLED + outcome.signal() : outcome.exitCode());
    } catch (RecordingFailure failure) {
      throw TraceRecording.explain(failure);
    }
  }
}
