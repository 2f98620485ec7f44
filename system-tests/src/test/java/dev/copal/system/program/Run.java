package dev.copal.system.program;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Rows;
import dev.copal.system.support.Scratch;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** A recording, open as a database. */
record Run(Path trace, Outcome outcome, Connection database) implements AutoCloseable {
  static final int SMALL_SEGMENTS = 1 << 16;
  static final int LARGE_SEGMENTS = 1 << 24;

  static Run of(int segmentBytes, Object... command) throws SQLException {
    Path trace = Scratch.directory("run").resolve("trace");
    List<Object> arguments = new ArrayList<>(List.of("record", "-o", trace, "--"));
    arguments.addAll(List.of(command));
    ProcessBuilder record = Copal.command(arguments.toArray()).directory(Copal.ROOT.toFile());
    // Padded, so that the guest's stack is laid out alike for any size.
    Copal.addJavaOption(record, "-Dcopal.segmentBytes=%-9d".formatted(segmentBytes));
    Outcome outcome = Outcome.of(record, "");
    return new Run(trace, outcome, dev.copal.sql.Copal.open(trace));
  }

  Run reopened() throws SQLException {
    return new Run(trace, outcome, dev.copal.sql.Copal.open(trace));
  }

  /** Each row with spaces between its values. */
  List<String> rows(String sql) throws SQLException {
    return Rows.of(database, sql);
  }

  @Override
  public void close() throws SQLException {
    database.close();
  }
}
