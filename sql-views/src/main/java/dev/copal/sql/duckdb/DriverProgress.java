package dev.copal.sql.duckdb;

import java.sql.SQLException;
import java.sql.Statement;
import java.util.OptionalDouble;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.duckdb.DuckDBPreparedStatement;

/**
 * DuckDB's own figure for a statement. The driver does not answer while it plans, which is when
 * look-ups of constants run, so it is asked on a thread that can be left waiting.
 */
final class DriverProgress {
  private static final long PATIENCE_MILLISECONDS = 50;

  private final Statement statement;
  private CompletableFuture<OptionalDouble> asked =
      CompletableFuture.completedFuture(OptionalDouble.empty());

  DriverProgress(Statement statement) {
    this.statement = statement;
  }

  /** From 0 to 1, if known. */
  synchronized OptionalDouble done() {
    if (asked.isDone()) {
      asked = CompletableFuture.supplyAsync(this::ask, Thread::startVirtualThread);
    }
    return asked
        .copy()
        .completeOnTimeout(OptionalDouble.empty(), PATIENCE_MILLISECONDS, TimeUnit.MILLISECONDS)
        .join();
  }

  private OptionalDouble ask() {
    try {
      var progress = statement.unwrap(DuckDBPreparedStatement.class).getQueryProgress();
      return progress == null || progress.getPercentage() < 0
          ? OptionalDouble.empty()
          : OptionalDouble.of(progress.getPercentage() / 100);
    } catch (SQLException _) {
      // It has just ended or failed, and its own thread reports that.
      return OptionalDouble.empty();
    }
  }
}
