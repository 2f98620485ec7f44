package dev.copal.sql.duckdb;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** Fetches whole results as plain values. */
final class Queries {
  private Queries() {}

  static List<List<Object>> rows(Database database, String sql) throws SQLException {
    try (Statement statement = database.connection().createStatement();
        ResultSet result = statement.executeQuery(sql)) {
      List<List<Object>> rows = new ArrayList<>();
      while (result.next()) {
        List<Object> row = new ArrayList<>();
        for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
          row.add(PlainValues.plain(result.getObject(column)));
        }
        rows.add(row);
      }
      return rows;
    }
  }

  static String text(Database database, String sql) throws SQLException {
    return rows(database, sql).toString();
  }
}
