package dev.copal.sql.program;

import static dev.copal.sql.duckdb.SqlType.Simple.BIGINT;
import static dev.copal.sql.duckdb.SqlType.Simple.VARCHAR;

import dev.copal.program.Program;
import dev.copal.program.navigation.Stepper;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.duckdb.ScalarFunction;
import dev.copal.sql.tables.Columns;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;

/** The {@link Stepper} for the viewer, which asks everything in SQL and so can cancel it. */
final class StepFunctions {
  private StepFunctions() {}

  static void register(Database database, Program program) throws SQLException {
    // copal_step(stride, tid, time, depth, direction)
    database.register(
        new ScalarFunction(
            "copal_step",
            List.of(VARCHAR, BIGINT, BIGINT, BIGINT, BIGINT),
            BIGINT,
            given ->
                Columns.orNull(
                    program
                        .stepper()
                        .step(
                            Stepper.Stride.valueOf(given.getString(0).toUpperCase(Locale.ROOT)),
                            (int) given.getLong(1),
                            given.getLong(2),
                            (int) given.getLong(3),
                            given.getLong(4) < 0))));
    // copal_end_of_call(call_time, pid, time)
    database.register(
        new ScalarFunction(
            "copal_end_of_call",
            List.of(BIGINT, BIGINT, BIGINT),
            BIGINT,
            given ->
                Columns.orNull(
                    program
                        .callSpans()
                        .lastTime(given.getLong(0), (int) given.getLong(1), given.getLong(2)))));
  }
}
