package dev.copal.sql.catalog;

import dev.copal.base.Resources;
import dev.copal.index.Recording;
import dev.copal.program.Program;
import dev.copal.program.names.Symbols;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.effects.EffectView;
import dev.copal.sql.lookups.StateLookUps;
import dev.copal.sql.lookups.WriteLookUps;
import dev.copal.sql.program.ProgramTables;
import dev.copal.sql.tables.CodeCounts;
import dev.copal.sql.tables.KernelTables;
import dev.copal.sql.tables.MemoryCounts;
import dev.copal.sql.tables.ModuleTables;
import java.sql.SQLException;
import java.util.List;

/** Makes the database of a recording. Nothing of the trace is read until a query needs it. */
public final class Catalog {
  /** Starts the name of each Java function and helper, which are not for users. */
  public static final String INTERNAL_PREFIX = "copal_";

  /** The {@code .sql} resources, in the order in which they run and are documented. */
  private static final List<String> SUBJECTS =
      List.of(
          "effects",
          "counts",
          "kernel",
          "lookups",
          "calls",
          "expressions",
          "lines",
          "output",
          "files",
          "time",
          "origin",
          "findings");

  private Catalog() {}

  public static Database open(Program program) throws SQLException {
    return open(program, Database.open());
  }

  /** Likewise in an empty database, which is closed if that fails. */
  public static Database open(Program program, Database database) throws SQLException {
    try {
      Recording recording = program.recording();
      Symbols symbols = program.symbols();
      EffectView.register(database, recording, symbols);
      MemoryCounts.register(database, recording);
      CodeCounts.register(database, recording, symbols);
      KernelTables.register(database, program);
      ModuleTables.register(database, recording, symbols);
      StateLookUps.register(database, recording, symbols);
      WriteLookUps.register(database, program);
      ProgramTables.register(database, program);
      database.execute(String.join("\n", scripts()));
      return database;
    } catch (SQLException | RuntimeException failure) {
      database.close();
      throw failure;
    }
  }

  static List<String> scripts() {
    return SUBJECTS.stream()
        .map(subject -> Resources.text(Catalog.class, subject + ".sql"))
        .toList();
  }
}
