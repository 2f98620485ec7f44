package dev.copal.benchmarks;

import dev.copal.sql.Copal;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Times queries on a bench's trace, through one open connection as the shell has. */
final class Queries implements AutoCloseable {
  /** {@code $time}, {@code $pc} and {@code $address} stand for values drawn at random. */
  private record Question(String name, String sql) {}

  private static final List<Question> QUESTIONS =
      List.of(
          new Question(
              "P between T1 and T2",
              "SELECT count(time) FROM executions WHERE pc = $pc AND time BETWEEN $time AND $time +"
                  + " 1000000"),
          new Question("`last_write`", "SELECT count(*) FROM last_write($address, 8, $time)"),
          new Question("`value_at`", "SELECT value_at($address, 8, $time)"),
          new Question("`registers_at`", "SELECT count(value) FROM registers_at($time)"),
          new Question("`stack_at`", "SELECT count(pc) FROM stack_at($time)"),
          new Question(
              "the origin of `rbx`", "SELECT count(*) FROM register_origin('rbx', $time)"));

  /** These name variables of scatter.c, which has debug information. */
  private static final List<Question> IN_SOURCE_TERMS =
      List.of(
          new Question("`eval`", "SELECT eval('memory[(x >> 20) & (words - 1)] + sum', $time)"));

  private static final int SAMPLES = 40;
  private static final int EXPORTED_TICKS = 100_000_000;

  private final Bench bench;
  private final Connection connection;
  private final long end;
  private final Random random = new Random(1);

  Queries(Bench bench) throws SQLException {
    this.bench = bench;
    connection = Copal.open(bench.trace());
    end = bench.instructions();
  }

  /**
   * Each question is asked once untimed. Its values come from another time, so nothing is cached.
   */
  void latencies(String workload, boolean isScatter) throws SQLException {
    for (Question question :
        Stream.concat(QUESTIONS.stream(), isScatter ? IN_SOURCE_TERMS.stream() : Stream.empty())
            .toList()) {
      List<Double> milliseconds = new ArrayList<>();
      for (int i = 0; i <= SAMPLES; i++) {
        long elsewhere = random.nextLong(end - 100_000);
        String near =
            " WHERE time BETWEEN " + elsewhere + " AND " + (elsewhere + 100_000) + " LIMIT 1";
        String sql = question.sql().replace("$time", String.valueOf(random.nextLong(end)));
        if (sql.contains("$pc")) {
          sql = sql.replace("$pc", String.valueOf(number("SELECT pc FROM executions" + near)));
        } else if (sql.contains("$address")) {
          sql =
              sql.replace(
                  "$address", String.valueOf(number("SELECT address FROM memory_reads" + near)));
        }
        milliseconds.add(1000 * seconds(sql));
      }
      double first = milliseconds.removeFirst();
      Collections.sort(milliseconds);
      Bench.row(
          workload,
          question.name(),
          Math.round(first),
          Math.round(milliseconds.get(SAMPLES / 2)),
          Math.round(milliseconds.getLast()));
    }
  }

  void scans() throws SQLException {
    Bench.heading("Full scan of two columns", "M rows", "M rows/s");
    scan("executions", "pc");
    scan("memory_writes", "address");
  }

  void export() throws SQLException, IOException, InterruptedException {
    Path out = bench.scratch.resolve("export");
    String range = "0.." + EXPORTED_TICKS;
    double export =
        bench
            .run(
                bench.copal(),
                "export",
                bench.trace(),
                out,
                "--views",
                "memory_writes",
                "--time",
                range)
            .seconds();
    seconds("CREATE TABLE copied AS FROM memory_writes WHERE time <= " + EXPORTED_TICKS);
    double copy =
        seconds("COPY copied TO '" + out.resolve("copied.parquet") + "' (COMPRESSION zstd)");
    Bench.heading(
        "Parquet export of `memory_writes`",
        "`copal export`, s",
        "DuckDB from a table, s",
        "Ratio");
    Bench.row(
        number("SELECT count(*) FROM copied") / 1_000_000 + "M rows", export, copy, export / copy);
    Bench.delete(out);
  }

  private void scan(String view, String column) throws SQLException {
    long start = System.nanoTime();
    long rows = number("SELECT count(*), max(time), max(" + column + ") FROM " + view);
    Bench.row(
        "`" + view + "`", rows / 1_000_000, Math.round(rows / 1e6 / Bench.secondsSince(start)));
  }

  private long number(String sql) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(sql)) {
      return result.next() ? result.getLong(1) : 0;
    }
  }

  private double seconds(String sql) throws SQLException {
    long start = System.nanoTime();
    try (Statement statement = connection.createStatement()) {
      if (statement.execute(sql)) {
        statement.getResultSet().next();
      }
    }
    return Bench.secondsSince(start);
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
