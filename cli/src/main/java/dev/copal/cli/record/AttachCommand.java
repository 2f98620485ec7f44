package dev.copal.cli.record;

import dev.copal.cli.output.StandardError;
import dev.copal.dbt.Recorder;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code copal attach}. */
@Command(
    name = "attach",
    description =
        "Records a process that is running, until a limit or Ctrl-C, and then lets it go on.",
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {"0:it was recorded", "125:attaching or recording failed"})
public final class AttachCommand implements Callable<Integer> {
  @Parameters(paramLabel = "PID", description = "The process.")
  private int pid;

  @Option(
      names = "--seconds",
      paramLabel = "S",
      converter = Quantities.Seconds.class,
      description = "Let go after S seconds.")
  private @Nullable Duration limit;

  @Option(
      names = "--children",
      description = "Take in the descendants that it has already. New ones are always recorded.")
  private boolean children;

  @Option(names = "--no-sources", description = "Leave the source files out of the trace.")
  private boolean noSources;

  @Mixin private TraceOptions traces = new TraceOptions();

  @Override
  public Integer call() throws IOException {
    traces.check();
    // The directory comes first, so that the process is not stopped for nothing.
    try (ShutdownGuard guard = new ShutdownGuard();
        TraceDirectory created = TraceDirectory.create(traces.output, traces.force, true);
        Recorder recorder = attach(created.path())) {
      guard.keepStatus();
      guard.whenInterrupted(() -> recorder.stop("an interrupt"));
      if (limit != null) {
        recorder.stopAfter(limit);
      }
      String ready = "attached to process " + pid + (limit == null ? "; Ctrl-C lets it go" : "");
      recorder.whenReady(() -> StandardError.tell(ready));
      traces.record(
          recorder,
          created.path(),
          "attaching to process " + pid,
          noSources ? _ -> {} : SourceCopying::into);
      return 0;
    }
  }

  private Recorder attach(Path directory) {
    try {
      return Recorder.attach(pid, children, traces.manner(), StandardError::tell);
    } catch (RuntimeException failure) {
      directory.toFile().delete();
      throw failure;
    }
  }
}
