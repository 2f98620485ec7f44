package dev.copal.sql.meaning;

import dev.copal.analysis.AddressNames;
import dev.copal.analysis.Symbols;
import dev.copal.analysis.calls.Calls;
import dev.copal.analysis.heap.Heap;
import dev.copal.index.Recording;
import dev.copal.index.tables.Progress;
import dev.copal.sql.duckdb.Database;
import java.sql.SQLException;

/**
 * Registers the Java functions that {@code calls.sql}, {@code output.sql} and {@code origin.sql}
 * use.
 */
public final class Meanings {
  private Meanings() {}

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
