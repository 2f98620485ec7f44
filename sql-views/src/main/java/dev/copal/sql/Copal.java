package dev.copal.sql;

import dev.copal.base.Progress;
import dev.copal.program.Program;
import dev.copal.sql.catalog.Catalog;
import dev.copal.trace.model.TraceException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;

/**
 * Opens a trace as a database.
 *
 * <pre>
 * try (Connection trace = Copal.open(Path.of("t"))) {
 *   ResultSet rows = trace.createStatement().executeQuery("SELECT count(*) FROM executions");
 * }
 * </pre>
 */
public final class Copal {
  private Copal() {}

  /**
   * A connection to an in-memory DuckDB database with all the views and functions. Results stream,
   * so a new statement ends the result before it.
   *
   * @throws SQLException also if the directory is not a trace that can be read
   */
  public static Connection open(Path directory) throws SQLException {
    try {
      return Catalog.open(Program.open(directory, Progress.NONE)).connection();
    } catch (TraceException unreadable) {
      throw new SQLException(unreadable.getMessage(), unreadable);
    }
  }
}
