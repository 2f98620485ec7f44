package dev.copal.system.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** How a process ended, and what it printed. After signal N the status is 128 + N. */
public record Outcome(int status, String out, String err) {
  private static final long PATIENCE_SECONDS = Long.getLong("copal.patience", 300);

  /** Runs a command in a new, empty directory. */
  public static Outcome of(List<String> command) {
    return of(new ProcessBuilder(command).directory(Scratch.directory("cwd").toFile()), "");
  }

  /** Runs a process to its end, or kills it and fails if it hangs. */
  public static Outcome of(ProcessBuilder builder, String input) {
    Path streams = Scratch.directory("streams");
    try {
      Path in = Files.writeString(streams.resolve("in"), input);
      Path out = streams.resolve("out");
      Path err = streams.resolve("err");
      Process process =
          builder
              .redirectInput(in.toFile())
              .redirectOutput(out.toFile())
              .redirectError(err.toFile())
              .start();
      if (!process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
        throw new AssertionError(builder.command() + " hung after:\n" + text(out) + text(err));
      }
      return new Outcome(process.exitValue(), text(out), text(err));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new AssertionError(e);
    }
  }

  /** Standard output, after checking that the status is 0. */
  public String succeeded() {
    if (status != 0) {
      throw new AssertionError("exit status " + status + "\n" + out + err);
    }
    return out;
  }

  private static String text(Path file) throws IOException {
    return new String(Files.readAllBytes(file), UTF_8);
  }
}
