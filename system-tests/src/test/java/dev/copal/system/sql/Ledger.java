package dev.copal.system.sql;

import dev.copal.sql.duckdb.PlainValues;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Scratch;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;

/** One recording of {@code sql/ledger.c} in many segments, with a copy of its effects as tables. */
final class Ledger {
  /** A lock for the classes that share the connection, on which one query ends another. */
  static final String CONNECTION = "ledger";

  static final Path SOURCE = Guests.RESOURCES.resolve("sql/ledger.c");
  static final Path PROGRAM = Guests.executable("sql/ledger.c");
  static final Path TRACE = record();

  private static Connection shared;

  private Ledger() {}

  /**
   * The connection that the tests share. Each view {@code v} with effects has a table {@code
   * all_v}.
   */
  static synchronized Connection connection() throws SQLException {
    if (shared == null) {
      shared = dev.copal.sql.Copal.open(TRACE);
      try (Statement statement = shared.createStatement()) {
        for (String view :
            List.of(
                "executions",
                "register_writes",
                "memory_reads",
                "memory_writes",
                "page_effects",
                "address_effects",
                "instructions")) {
          statement.execute("CREATE TABLE all_%1$s AS FROM %1$s".formatted(view));
        }
      }
    }
    return shared;
  }

  static List<String> rows(String query) throws SQLException {
    return rows(connection(), query);
  }

  /** Each row as its values with a space between them; a BLOB is in hex. */
  static List<String> rows(Connection connection, String query) throws SQLException {
    List<String> rows = new ArrayList<>();
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(query)) {
      while (result.next()) {
        StringJoiner row = new StringJoiner(" ");
        for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
          Object value = PlainValues.plain(result.getObject(column));
          row.add(
              value instanceof byte[] bytes
                  ? HexFormat.of().formatHex(bytes)
                  : String.valueOf(value));
        }
        rows.add(row.toString());
      }
    }
    return rows;
  }

  static long number(String query) throws SQLException {
    return Long.parseLong(rows(query).getFirst());
  }

  private static Path record() {
    Path trace = Scratch.directory("ledger").resolve("trace");
    ProcessBuilder command = Copal.command("record", "-o", trace, "--", PROGRAM);
    Copal.addJavaOption(command, "-Dcopal.segmentBytes=65536");
    Outcome.of(command, "").succeeded();
    return trace;
  }
}
