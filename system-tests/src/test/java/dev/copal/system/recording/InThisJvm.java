package dev.copal.system.recording;

import dev.copal.base.ByteString;
import dev.copal.cli.record.WindowOptions;
import dev.copal.cli.record.WindowSeries;
import dev.copal.dbt.Launch;
import dev.copal.dbt.Recorder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine;

/** Records without starting a JVM, for tests that need many small traces. */
public final class InThisJvm {
  private static final long OPEN_FILES = 1024;

  private InThisJvm() {}

  /** With {@code --aslr}, no index and no open descriptor. Gives the guest's exit code. */
  public static int record(
      Path trace,
      OptionalLong chaosSeed,
      List<String> environment,
      Path program,
      String argument,
      String... windowOptions)
      throws IOException {
    WindowOptions window = CommandLine.populateCommand(new WindowOptions(), windowOptions);
    Files.createDirectories(trace);
    Launch launch =
        new Launch(
            List.of(ByteString.of(program.toString()), ByteString.of(argument)),
            environment.stream().map(ByteString::of).toList(),
            Set.of(),
            0,
            0,
            OPEN_FILES,
            true);
    // The tracer waits for any child of its thread, so that must be a new one.
    return CompletableFuture.supplyAsync(
            () -> {
              try (Recorder recorder =
                  new Recorder(launch, new Recorder.Manner(chaosSeed, false))) {
                return WindowSeries.record(recorder, trace, false, window).exitCode();
              }
            },
            job -> Thread.ofPlatform().start(job))
        .join();
  }
}
