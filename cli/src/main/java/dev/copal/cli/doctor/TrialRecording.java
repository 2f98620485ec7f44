package dev.copal.cli.doctor;

import dev.copal.base.ByteString;
import dev.copal.cli.record.ShutdownGuard;
import dev.copal.cli.record.WindowOptions;
import dev.copal.cli.record.WindowSeries;
import dev.copal.dbt.Launch;
import dev.copal.dbt.Recorder;
import dev.copal.sql.Copal;
import dev.copal.trace.store.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** The doctor's last word: records a shell that forks and execs, and queries the trace. */
final class TrialRecording {
  private static final int STATUS = 7;
  private static final int OPEN_FILES = 256;
  private static final List<String> GUEST =
      List.of("/bin/sh", "-c", "(/bin/sh -c 'exit " + STATUS + "'); exit $?");
  private static final String FIX =
      "'COPAL_DEBUG=1 copal record /bin/true' and the kernel's log (dmesg) may say more";

  private TrialRecording() {}

  static Observation in(Path directory) {
    try (ShutdownGuard _ = new ShutdownGuard()) {
      Path trace = Files.createTempDirectory(directory, "copal-doctor-");
      try {
        return recordAndQuery(trace);
      } finally {
        Disk.delete(trace);
      }
    } catch (IOException | SQLException | RuntimeException failure) {
      return Observation.failed(Objects.toString(failure.getMessage(), failure.toString()), FIX);
    } catch (LinkageError failure) {
      return Observation.failed(
          "a native library does not load: "
              + Objects.requireNonNullElse(failure.getCause(), failure).getMessage(),
          "install libstdc++, and keep copal on a file system that is not mounted noexec");
    }
  }

  private static Observation recordAndQuery(Path trace) throws SQLException {
    Launch launch =
        new Launch(
            GUEST.stream().map(ByteString::of).toList(),
            List.of(),
            Set.of(),
            0,
            0,
            OPEN_FILES,
            false);
    try (Recorder recorder = new Recorder(launch, Recorder.Manner.PLAIN)) {
      Recorder.Outcome outcome = WindowSeries.record(recorder, trace, true, new WindowOptions());
      if (outcome.signal() != 0 || outcome.exitCode() != STATUS) {
        return Observation.failed("the recorded shell ended wrongly: " + outcome, FIX);
      }
    }
    try (Connection connection = Copal.open(trace);
        Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery("SELECT count(*) FROM executions")) {
      return rows.next() && rows.getLong(1) > 0
          ? Observation.ok("recorded and queried " + rows.getLong(1) + " instructions of /bin/sh")
          : Observation.failed("the trace is empty", FIX);
    }
  }
}
