package dev.copal.cli.record;

import dev.copal.cli.output.TerminalText;
import dev.copal.sql.Copal;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** Says where each thread was when a run was killed. */
final class Waits {
  private static final String STACKS =
      """
      WITH last_calls AS (
        SELECT tid, arg_max(name, time) AS name, arg_max(end_time IS NULL, time) AS waiting
        FROM syscalls GROUP BY tid),
      killed AS (
        SELECT t.tid AS thread, t.end_time AS moment, CASE WHEN c.waiting THEN c.name END AS call
        FROM threads t
        JOIN processes p ON p.pid = t.pid AND p.signal IS NOT NULL AND p.start_time <= t.end_time
        LEFT JOIN last_calls c USING (tid)
        WHERE c.name IS DISTINCT FROM 'exit')
      SELECT thread, moment, call, depth, coalesce(function, module, '?') AS function,
        parse_filename(file) || ':' || line AS place
      FROM killed, stack_at(moment, tid := thread)
      ORDER BY thread, depth
      """;
  private static final int MOST_FRAMES = 16;

  private Waits() {}

  static List<String> describe(Path trace) throws SQLException {
    List<String> lines = new ArrayList<>();
    try (Connection connection = Copal.open(trace);
        Statement statement = connection.createStatement();
        ResultSet frames = statement.executeQuery(STACKS)) {
      while (frames.next()) {
        long depth = frames.getLong("depth");
        if (depth == 0) {
          String call = frames.getString("call");
          lines.add(
              "thread %d %s, at time %d"
                  .formatted(
                      frames.getLong("thread"),
                      call == null ? "was running" : "waits in " + call,
                      frames.getLong("moment")));
        }
        String place = frames.getString("place");
        if (depth < MOST_FRAMES) {
          lines.add("  " + frames.getString("function") + (place == null ? "" : "  " + place));
        } else if (depth == MOST_FRAMES) {
          lines.add("  ... and more, which stack_at shows");
        }
      }
    }
    return lines.stream().map(TerminalText::escape).toList();
  }
}
