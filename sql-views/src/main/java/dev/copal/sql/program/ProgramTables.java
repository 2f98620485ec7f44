package dev.copal.sql.program;

import dev.copal.base.Progress;
import dev.copal.index.Recording;
import dev.copal.program.calls.Calls;
import dev.copal.program.heap.Heap;
import dev.copal.program.names.AddressNames;
import dev.copal.program.names.Symbols;
import dev.copal.sql.duckdb.Database;
import java.sql.SQLException;

/**
 * Registers the Java functions that {@code calls.sql}, {@code output.sql} and {@code origin.sql}
 * use.
 */
public final class ProgramTables {
  private ProgramTables() {}

  public static void register(
      Database database, Recording recording, Symbols symbols, Progress progress)
      throws SQLException {
    Calls calls = new Calls(recording, symbols, progress);
    Heap heap = new Heap(recording, symbols, calls, progress);
    CallTables.register(database, recording, calls);
    database.register(CallTables.typedResult(recording, symbols));
    HeapTables.register(database, recording, heap, new AddressNames(recording, symbols, heap));
    OriginTables.register(database, recording, symbols);
    OutputTables.register(database, recording);
    database.register(Listings.instructionsAt(recording, symbols));
  }
}
