package dev.copal.cli.debug;

import dev.copal.cli.CommandFailure;
import dev.copal.cli.TraceLocation;
import dev.copal.cli.WholeNumber;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.cli.output.StandardError;
import dev.copal.debugger.gdb.GdbServer;
import dev.copal.program.Program;
import dev.copal.program.navigation.NoSuchPosition;
import dev.copal.rerun.diverge.SandboxDiversion;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where {@code gdb} and {@code gdbserver} start. */
final class GdbOptions {
  @Option(
      names = "--pid",
      paramLabel = "N",
      description = "The process (default: the one that runs at T, or the first).")
  private @Nullable Integer pid;

  @Option(
      names = "--time",
      paramLabel = "T",
      converter = WholeNumber.class,
      description = "The time to start at (default: the program's first instruction).")
  private @Nullable Long time;

  GdbServer open(@Nullable Path directory) {
    try (SegmentProgress progress = new SegmentProgress("indexing")) {
      return new GdbServer(
          Program.open(TraceLocation.resolve(directory), progress),
          SandboxDiversion::new,
          pid,
          time,
          StandardError::tell);
    } catch (NoSuchPosition missing) {
      throw new CommandFailure(String.valueOf(missing.getMessage()));
    }
  }
}
