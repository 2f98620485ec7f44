package dev.copal.cli.record;

import dev.copal.cli.WholeNumber;
import dev.copal.cli.output.StandardError;
import dev.copal.dbt.Recorder;
import dev.copal.program.debuginfo.Debuginfod;
import java.io.IOException;
import java.nio.file.Path;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Where and how {@code record} and {@code attach} write their traces. */
final class TraceOptions {
  static final String LIGHT =
      "Record at nearly native speed, keeping only what 'copal expand' needs to run it again.";

  @Option(
      names = {"-o", "--output"},
      paramLabel = "DIR",
      description = "Where the trace goes (default: the next copal-trace-N here).")
  @Nullable Path output;

  @Option(names = "--force", description = "Replace the trace that is in DIR.")
  boolean force;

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

  @Option(names = "--light", description = LIGHT)
  private boolean light;

  @Mixin WindowOptions window = new WindowOptions();

  /** Refuses what is wrong before any program is touched. */
  void check() throws IOException {
    window.check();
    if (output != null) {
      TraceDirectory.check(output, force);
      WindowSeries.checkLater(output, window, force);
    }
  }

  Recorder.Manner manner() {
    return new Recorder.Manner(
        chaos || seed != null ? OptionalLong.of(ChaosSeed.orAny(seed)) : OptionalLong.empty(),
        light);
  }

  /** Records all windows, and writes the profile. See {@link WindowSeries.Plan}. */
  WindowSeries.Result record(
      Recorder recorder, Path directory, String opened, Consumer<Path> addition)
      throws IOException {
    var plan =
        new WindowSeries.Plan(
            window,
            !noIndex && !light,
            force,
            opened,
            recorder::interruption,
            addition,
            Debuginfod.of(System.getenv(), StandardError::tell));
    WindowSeries.Result result = new WindowSeries(recorder, directory, plan).record();
    window.saveProfile();
    if (output == null && result.windows() > 0) {
      System.err.println("copal: the trace is in " + directory);
    }
    return result;
  }
}
