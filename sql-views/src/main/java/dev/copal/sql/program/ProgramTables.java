package dev.copal.sql.program;

import dev.copal.program.Program;
import dev.copal.sql.duckdb.Database;
import java.sql.SQLException;

/** Registers the Java functions behind the views and functions that are in the source's terms. */
public final class ProgramTables {
  private ProgramTables() {}

  public static void register(Database database, Program program) throws SQLException {
    CallTables.register(database, program);
    ExpressionFunctions.register(database, program);
    HeapTables.register(database, program);
    LineTables.register(database, program);
    OriginTables.register(database, program);
    FileTables.register(database, program);
    FindingTables.register(database, program);
    TimeFunctions.register(database, program);
    OutputTables.register(database, program);
    StepFunctions.register(database, program);
    database.register(Listings.instructionsAt(program.recording(), program.symbols()));
  }
}
