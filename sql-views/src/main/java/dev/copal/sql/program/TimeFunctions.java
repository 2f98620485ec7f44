package dev.copal.sql.program;

import static dev.copal.sql.duckdb.SqlType.Simple.BIGINT;

import dev.copal.program.Program;
import dev.copal.program.time.RealTime;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.duckdb.ScalarFunction;
import dev.copal.sql.tables.Columns;
import java.sql.SQLException;
import java.util.List;

/** {@code wall_time} and {@code time_at}, in microseconds since 1970. */
final class TimeFunctions {
  private TimeFunctions() {}

  static void register(Database database, Program program) throws SQLException {
    RealTime clock = program.realTime();
    database.register(
        new ScalarFunction(
            "copal_wall_time",
            List.of(BIGINT),
            BIGINT,
            given -> Columns.orNull(clock.microsAt(given.getLong(0)))));
    database.register(
        new ScalarFunction(
            "copal_time_at",
            List.of(BIGINT),
            BIGINT,
            given -> Columns.orNull(clock.timeAt(given.getLong(0)))));
  }
}
