package dev.copal.sql.program;

import dev.copal.program.Program;
import dev.copal.sql.duckdb.Database;
import java.sql.SQLException;

/**
 * Registers the Java functions that {@code calls.sql}, {@code lines.sql}, {@code output.sql} and
 * {@code origin.sql} use.
 */
public final class ProgramTables {
  private ProgramTables() {}

  public static void register(Database database, Program program) throws SQLException {
    CallTables.register(database, program);
    ExpressionFunctions.register(database, program);
    HeapTables.register(database, program);
    LineTables.register(database, program);
    OriginTables.register(database, program);
    FileTables.register(database, program);
    TimeFunctions.register(database, program);
    OutputTables.register(database, program);
    StepFunctions.register(database, program);
    database.register(Listings.instructionsAt(program.recording(), program.symbols()));
  }
}
