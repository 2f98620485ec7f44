package dev.copal.cli.record;

import dev.copal.cli.Caller;
import dev.copal.dbt.Launch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What {@code record} and {@code hunt} run. */
final class ProgramOptions {
  @Option(names = "--aslr", description = "Leave address randomisation on.")
  private boolean aslr;

  @Option(names = "--no-sources", description = "Leave the source files out of the trace.")
  private boolean noSources;

  @Parameters(
      arity = "1..*",
      paramLabel = "PROGRAM",
      description = "The program and its arguments.")
  private List<String> command = List.of();

  Launch launch() throws IOException {
    return Caller.launch(command.size(), aslr);
  }

  /** What completes a trace, once its segments are written. */
  void addSources(Path trace) {
    if (!noSources) {
      SourceCopying.into(trace);
    }
  }
}
