package dev.copal.cli.rerun;

import dev.copal.cli.Caller;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code copal replay}. */
@Command(
    name = "replay",
    customSynopsis = "copal replay DIR [-o OUT] -- PROGRAM [ARG...]",
    description = "Runs a rebuilt program on the inputs that a trace recorded.",
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {
      "N:the program's own, or 128 + N after signal N",
      "125:the program departed from the recording, or the replay failed",
      "126:the program cannot be run",
      "127:the program was not found"
    })
public final class ReplayCommand implements Callable<Integer> {
  @Parameters(index = "0", paramLabel = "DIR", description = "The trace.")
  private Path trace = Path.of("");

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "PROGRAM",
      description = "The program. Without arguments it gets the recorded ones.")
  private List<String> command = List.of();

  @Option(
      names = {"-o", "--output"},
      paramLabel = "OUT",
      description = "Record the new run there.")
  private @Nullable Path output;

  @Option(names = "--force", description = "Replace the trace that is in OUT.")
  private boolean force;

  @Override
  public Integer call() throws IOException {
    return RebuiltRun.run(trace, Caller.launch(command.size(), false), output, force);
  }
}
