package dev.copal.sql.export;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A view of the trace, and the SQL that selects a range of time from it. */
record View(String name, List<String> columns) {
  private static final List<String> STARTS =
      List.of("time", "start_time", "first_time", "open_time");
  private static final List<String> ENDS =
      List.of("end_time", "last_time", "free_time", "close_time");

  /** These come in time order, and sorting them again would cost more than writing them. */
  private static final Set<String> EFFECTS =
      Set.of("executions", "register_writes", "memory_reads", "memory_writes");

  private static final Set<String> OTHERS_BY_SEGMENT =
      Set.of(
          "page_effects",
          "address_effects",
          "calls",
          "line_hits",
          "inlined_calls",
          "syscalls",
          "output",
          "transfers");

  /** The views with these names, in any case, or all of them if there are no names. */
  static List<View> named(Connection connection, List<String> names) throws SQLException {
    Map<String, View> all = all(connection);
    if (names.isEmpty()) {
      return List.copyOf(all.values());
    }
    List<View> views = new ArrayList<>();
    for (String name : names) {
      View view = all.get(name.strip().toLowerCase(Locale.ROOT));
      if (view == null) {
        throw new ExportException(
            "there is no view '" + name + "'; the views are " + String.join(", ", all.keySet()));
      } else if (!views.contains(view)) {
        views.add(view);
      }
    }
    return views;
  }

  private static Map<String, View> all(Connection connection) throws SQLException {
    Map<String, View> views = new LinkedHashMap<>();
    try (Statement statement = connection.createStatement();
        ResultSet rows =
            statement.executeQuery(
                """
                SELECT view_name, string_agg(column_name, ',' ORDER BY column_index)
                FROM duckdb_views() v JOIN duckdb_columns() ON table_oid = view_oid
                WHERE NOT v.internal AND v.schema_name = 'main'
                GROUP BY ALL ORDER BY ALL
                """)) {
      while (rows.next()) {
        String name = rows.getString(1);
        views.put(name, new View(name, List.of(rows.getString(2).split(",", -1))));
      }
    }
    return views;
  }

  /** The column that says when a row starts. Views that sum up the whole run have none. */
  Optional<String> start() {
    return STARTS.stream().filter(columns::contains).findFirst();
  }

  private Optional<String> end() {
    return ENDS.stream().filter(columns::contains).findFirst();
  }

  boolean isEffects() {
    return EFFECTS.contains(name);
  }

  /** Whether it grows with the run, and a short range of it is cheap to select. */
  boolean isBySegment() {
    return isEffects() || OTHERS_BY_SEGMENT.contains(name);
  }

  /** When the rows that overlap a range can start. */
  TimeRange startsOf(TimeRange range) {
    return end().isPresent() ? new TimeRange(Long.MIN_VALUE, range.last()) : range;
  }

  /** The rows that start in {@code starts} and have not ended before {@code time}. */
  String select(TimeRange starts, long time) {
    if (start().isEmpty()) {
      return "FROM " + name;
    }
    String condition = starts.contains(start().orElseThrow());
    if ((name.equals("syscalls") || name.equals("transfers")) && starts.first() == Long.MIN_VALUE) {
      // A call that was under way when a partial trace starts has no time.
      condition = "(" + condition + " OR time IS NULL)";
    }
    if (end().isPresent() && time > starts.first()) {
      condition += " AND (%1$s >= %2$d OR %1$s IS NULL)".formatted(end().orElseThrow(), time);
    }
    return where(condition);
  }

  String select(Sample sample) {
    return where(sample.contains(start().orElseThrow()));
  }

  private String where(String condition) {
    String order = isEffects() ? "" : " ORDER BY " + start().orElseThrow() + " NULLS FIRST";
    return "FROM " + name + " WHERE " + condition + order;
  }
}
