package dev.copal.debugger.dap;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A program that is recorded for an editor. Unless the editor names a place for its trace, that
 * lasts only as long as this.
 */
final class LaunchedProgram implements AutoCloseable {
  private static final int RECORDING_FAILED = 125;

  private volatile @Nullable Process recording;
  private volatile @Nullable Path scratch;

  /** Returns the trace. {@code output} hears what the program prints. */
  Path record(
      DapServer.Recorder recorder, LaunchOptions options, String program, Consumer<String> output)
      throws IOException, InterruptedException {
    String wanted = options.text("trace");
    if (!Files.isDirectory(options.directory())) {
      throw new IllegalArgumentException("'cwd' is no directory: " + options.directory());
    }
    Path trace;
    if (wanted != null) {
      trace = options.directory().resolve(wanted);
    } else {
      scratch = Files.createTempDirectory("copal-dap");
      trace = scratch.resolve("trace");
    }
    ProcessBuilder builder =
        recorder.command(
            trace, Stream.concat(Stream.of(program), options.arguments().stream()).toList());
    options
        .environment()
        .forEach(
            (name, value) ->
                builder
                    .environment()
                    .compute(
                        String.valueOf(name),
                        (_, _) -> value == null ? null : String.valueOf(value)));
    Process started =
        builder
            .directory(options.directory().toFile())
            .redirectInput(new File("/dev/null"))
            .redirectErrorStream(true)
            .start();
    recording = started;
    String last = "";
    try (BufferedReader lines = started.inputReader(UTF_8)) {
      for (String line; (line = lines.readLine()) != null; last = line) {
        output.accept(line + "\n");
      }
    }
    if (started.waitFor() >= RECORDING_FAILED && last.startsWith("copal: ")) {
      throw new IllegalArgumentException(last.substring("copal: ".length()));
    }
    return trace;
  }

  /** Ends a recording that is under way. What it has so far stays. */
  void interrupt() {
    Optional.ofNullable(recording).ifPresent(process -> process.toHandle().destroy());
  }

  @Override
  public void close() {
    interrupt();
    Optional.ofNullable(recording)
        .ifPresent(
            process ->
                process
                    .onExit()
                    .completeOnTimeout(process, 5, TimeUnit.SECONDS)
                    .join()
                    .destroyForcibly());
    Path directory = scratch;
    try (Stream<Path> files = directory == null ? Stream.empty() : Files.walk(directory)) {
      files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
    } catch (IOException gone) {
      // There is nothing left to remove.
    }
  }
}
