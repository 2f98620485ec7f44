package dev.copal.cli.output;

import dev.copal.sql.duckdb.PlainValues;
import dev.copal.sql.text.SqlScript;
import java.io.IOException;
import java.io.Writer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Prints results as they arrive, in bounded memory.
 *
 * @param hex whether all integers are printed in hex; a table prints addresses so in any case
 */
public record ResultPrinter(OutputFormat format, boolean hex) {
  private static final List<String> PLAN_COLUMNS = List.of("explain_key", "explain_value");

  /** Runs each statement and prints those that give rows, stopping at the first that fails. */
  public void run(Connection connection, String script, Writer out)
      throws IOException, SQLException {
    for (String sql : SqlScript.split(script)) {
      try (Statement statement = connection.createStatement()) {
        if (statement.execute(sql)) {
          print(statement.getResultSet(), out);
        }
      }
    }
  }

  /** Prints the remaining rows, flushes, and returns how many there were. */
  public long print(ResultSet rows, Writer out) throws IOException, SQLException {
    ResultSetMetaData columns = rows.getMetaData();
    List<String> names = new ArrayList<>();
    for (int column = 1; column <= columns.getColumnCount(); column++) {
      names.add(columns.getColumnLabel(column));
    }
    RowWriter writer =
        switch (format) {
          case TABLE ->
              names.equals(PLAN_COLUMNS) ? new PlanWriter(out) : new TableWriter(out, names, hex);
          case CSV -> new CsvWriter(out, names, hex);
          case JSON -> new JsonRows(out, names, hex);
        };
    @Nullable Object[] values = new Object[names.size()];
    long count = 0;
    for (; rows.next(); count++) {
      for (int column = 0; column < values.length; column++) {
        values[column] = PlainValues.plain(rows.getObject(column + 1));
      }
      writer.row(values);
    }
    writer.finish();
    out.flush();
    return count;
  }

  /** EXPLAIN gives a drawing, which must keep its line breaks. */
  private record PlanWriter(Writer out) implements RowWriter {
    @Override
    public void row(@Nullable Object[] values) throws IOException {
      for (String line : String.valueOf(values[1]).lines().toList()) {
        out.write(TerminalText.escape(line) + "\n");
      }
    }

    @Override
    public void finish() {}
  }
}
