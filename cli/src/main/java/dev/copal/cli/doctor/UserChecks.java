package dev.copal.cli.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.copal.cli.output.ByteSize;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Checks what lies around the recorder: room for traces, the locale and gdb. */
final class UserChecks {
  private static final long COMFORTABLE_BYTES = 1_000_000_000;
  private static final int PROBE_BYTES = 4096;
  private static final String ELSEWHERE = "record somewhere else, with -o DIR";

  private UserChecks() {}

  static Observation disk(Path directory) {
    if (!Files.isDirectory(directory)) {
      return Observation.failed(directory + " is not a directory", "name one that exists");
    }
    try {
      Path probe = Files.createTempFile(directory, "copal-doctor-", "");
      try {
        Files.write(probe, new byte[PROBE_BYTES]);
      } finally {
        Files.delete(probe);
      }
    } catch (IOException _) {
      return Observation.failed(
          "cannot write in " + directory,
          "check its permissions and free space, or name another: copal doctor DIR");
    }
    long free = directory.toFile().getUsableSpace();
    String seen = ByteSize.of(free) + " free in " + directory;
    return free >= COMFORTABLE_BYTES
        ? Observation.ok(seen)
        : Observation.warning(seen + ", enough only for short runs", "free some, or " + ELSEWHERE);
  }

  static Observation locale() {
    return UTF_8.name().equals(System.getProperty("sun.jnu.encoding"))
        ? Observation.ok("UTF-8")
        : Observation.warning(
            "none of UTF-8 is installed, so copal's own arguments must be plain ASCII",
            "install one: localedef -i C -f UTF-8 C.UTF-8");
  }

  static Observation gdb() {
    String fix = "install gdb, if you want 'copal gdb'";
    try {
      Process gdb = new ProcessBuilder("gdb", "--version").redirectErrorStream(true).start();
      String said = new String(gdb.getInputStream().readAllBytes(), UTF_8);
      String first = said.lines().findFirst().orElse("");
      return gdb.onExit().join().exitValue() == 0
          ? Observation.ok(first)
          : Observation.warning("does not run: " + first, fix);
    } catch (IOException _) {
      return Observation.warning("not on PATH", fix);
    }
  }
}
