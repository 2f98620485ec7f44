package dev.copal.sql.export;

import dev.copal.base.Progress;
import dev.copal.sql.duckdb.Database;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;

/**
 * Calls as Chrome's JSON trace events, which Perfetto opens. A tick is written as a microsecond,
 * the format's unit, so that no rounding can break the nesting.
 */
final class PerfettoExport implements Export {
  private static final String FILE = "calls.json";
  private static final long PART_TICKS = 4_000_000;

  private final Trace trace;
  private final Connection connection;
  private final TimeRange range;
  private final View calls;

  PerfettoExport(Trace trace, Database database, TimeRange range) throws SQLException {
    this.trace = trace;
    this.connection = database.connection();
    this.range = range.within(trace);
    this.calls = View.named(connection, List.of("calls")).getFirst();
    database.execute("SET memory_limit = '1GiB'");
  }

  @Override
  public String subject() {
    return "a timeline of calls";
  }

  @Override
  public Optional<String> onlyFile() {
    return Optional.of(FILE);
  }

  @Override
  public long estimate(Path scratch) throws IOException, SQLException {
    Sample sample = Sample.of(trace, range);
    Path file = scratch.resolve(FILE);
    try (Writer out = Files.newBufferedWriter(file)) {
      append(out, events(calls.select(sample)), false);
    }
    return sample.extrapolate(Files.size(file));
  }

  @Override
  public void write(Path directory, Progress progress) throws IOException, SQLException {
    List<TimeRange> parts =
        range.ticks() == 0 ? List.of() : calls.startsOf(range).split(trace.segments(), PART_TICKS);
    try (Writer out = Files.newBufferedWriter(directory.resolve(FILE))) {
      out.write("{\"traceEvents\":[");
      boolean started = append(out, processNames(), false);
      for (int done = 0; done < parts.size(); done++) {
        progress.report(done, parts.size());
        started = append(out, events(calls.select(parts.get(done), range.first())), started);
      }
      out.write("\n]}\n");
    }
    progress.report(1, 1);
  }

  private String processNames() {
    return """
    SELECT json_object('ph', 'M', 'name', 'process_name', 'pid', pid,
      'args', json_object('name', arg_max(executable, start_time)))::VARCHAR
    FROM processes WHERE start_time <= %d GROUP BY pid ORDER BY pid
    """
        .formatted(range.last());
  }

  /** Calls are cut to the range. Of two that start together, the outer one must come first. */
  private String events(String rows) {
    return """
    SELECT json_object('ph', 'X', 'name', coalesce(function, printf('%%#x', pc)),
      'pid', pid, 'tid', tid, 'ts', greatest(time, %1$d),
      'dur', least(end_time, %2$d) + 1 - greatest(time, %1$d),
      'args', json_object('time', time, 'from', file || ':' || line, 'result', result))::VARCHAR
    FROM (%3$s) ORDER BY time, depth
    """
        .formatted(range.first(), range.last(), rows);
  }

  /** Adds a query's rows to the array, and tells whether that has any element by now. */
  private boolean append(Writer out, String query, boolean started)
      throws IOException, SQLException {
    boolean any = started;
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(query)) {
      while (rows.next()) {
        out.write(any ? ",\n" : "\n");
        out.write(rows.getString(1));
        any = true;
      }
    }
    return any;
  }
}
