package dev.copal.cli.rerun;

import dev.copal.base.Progress;
import dev.copal.cli.Caller;
import dev.copal.cli.output.StandardError;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.program.Program;
import dev.copal.rerun.follow.ExactReplay;
import dev.copal.trace.store.Trace;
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
    customSynopsis = "copal replay DIR [-o OUT] [-- PROGRAM [ARG...]]",
    description = "Runs the program, or a rebuilt one, on the inputs that a trace recorded.",
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {
      "N:the program's own, or 128 + N after signal N",
      "125:the program departed from the recording, or the replay failed",
      "126:the program cannot be run",
      "127:the program was not found"
    })
public final class ReplayCommand implements Callable<Integer> {
  private static final int KILLED = 128;

  @Parameters(index = "0", paramLabel = "DIR", description = "The trace.")
  private Path trace = Path.of("");

  @Parameters(
      index = "1..*",
      arity = "0..*",
      paramLabel = "PROGRAM",
      description = "A rebuilt program. Without arguments it gets the recorded ones.")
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
    return command.isEmpty()
        ? replayExactly()
        : RebuiltRun.run(trace, Caller.launch(command.size(), false), output, force);
  }

  private int replayExactly() throws IOException {
    Program program = Program.open(trace, Progress.NONE);
    Trace source = program.trace();
    if (output == null) {
      ExactReplay.run(program, new GuestOutput(), null);
    } else {
      NewTrace made = new NewTrace(output, force);
      made.check(trace);
      made.write(
          source,
          NewTrace.startingLike(source),
          false,
          writer -> {
            ExactReplay.run(program, new GuestOutput(), writer);
            return NewTrace.Close.like(source);
          });
    }
    List<ProcessImage> images = program.recording().processes().all();
    ProcessImage last =
        images.isEmpty()
            ? null
            : program.recording().processes().at(images.getFirst().pid(), Recording.NEVER);
    if (last != null && last.signal().isPresent()) {
      return KILLED + last.signal().getAsInt();
    } else if (last == null || last.exitCode().isEmpty()) {
      StandardError.tell("the trace ends while the program is still running");
      return 0;
    }
    return last.exitCode().getAsInt();
  }
}
