package dev.copal.cli.record;

import dev.copal.cli.CommandFailure;
import dev.copal.cli.Failures;
import dev.copal.cli.output.StandardError;
import dev.copal.dbt.DebugFileFinder;
import dev.copal.dbt.Recorder;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.Window;
import dev.copal.trace.model.TraceSink;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs a guest that has a director. Unlike any other, it does not run on when recording fails. */
public final class DirectedRecording {
  private DirectedRecording() {}

  /**
   * Returns how the first process ended.
   *
   * @param output where its trace goes, if it is to have one
   * @param cutShort is asked at the end what stopped the guest early
   */
  public static Recorder.Outcome run(
      Supplier<Recorder> launcher, @Nullable Path output, boolean force, Supplier<String> cutShort)
      throws IOException {
    try (Recorder recorder = launcher.get()) {
      if (output == null) {
        return outcome(
            recorder,
            recorder.record(
                TraceSink.discarding(), DebugFileFinder.NONE, Window.WHOLE, StandardError::tell));
      }
      try (TraceDirectory directory = TraceDirectory.create(output, force)) {
        var plan =
            new WindowSeries.Plan(
                new WindowOptions(),
                true,
                force,
                "",
                cutShort,
                SourceCopying::into,
                Optional.empty());
        TraceRecording recording = new TraceRecording(recorder, directory.path(), plan, null);
        Window.Fate fate = recording.record(Window.WHOLE, null);
        try {
          recording.conclude(recorder.outcome());
        } catch (CommandFailure failure) {
          // Its words are for a program that runs on.
          fate =
              new Window.Fate.Failed(
                  fate instanceof Window.Fate.Failed failed
                      ? failed.cause()
                      : new CommandFailure("cannot write the trace in " + output),
                  true);
        }
        return outcome(recorder, fate);
      }
    } catch (RecordingFailure failure) {
      throw WindowSeries.explain(failure);
    }
  }

  private static Recorder.Outcome outcome(Recorder recorder, Window.Fate fate) {
    if (fate instanceof Window.Fate.Failed(RuntimeException cause, boolean _)) {
      throw cause;
    } else if (fate instanceof Window.Fate.Failed(Throwable cause, boolean _)) {
      throw new CommandFailure(Failures.describe(cause));
    }
    return recorder
        .outcome()
        .orElseThrow(
            () -> new CommandFailure("the trace takes no more, so the program was stopped"));
  }
}
