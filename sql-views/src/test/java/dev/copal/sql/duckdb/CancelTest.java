package dev.copal.sql.duckdb;

import static dev.copal.sql.duckdb.SqlType.Simple.BIGINT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.base.Cancellation;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Cancelling reaches Java code that gives DuckDB nothing for a long time. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class CancelTest {
  private final CompletableFuture<Boolean> started = new CompletableFuture<>();

  private Scan untilCancelled() {
    started.complete(true);
    while (true) {
      Cancellation.check();
      LockSupport.parkNanos(1_000_000);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT endless(1)",
        "SELECT max(endless(range)) FROM range(1000000)",
        "FROM endless_plan()",
        "FROM endless_scan()"
      })
  void stopsAndLeavesTheConnectionFitForUse(String sql) throws SQLException {
    List<Column> columns = List.of(new Column("n", BIGINT));
    PartitionReader endless =
        new PartitionReader() {
          @Override
          public void open(int partition) {}

          @Override
          public int read(Chunk chunk) {
            return untilCancelled().partitions();
          }
        };
    try (Database database = Database.open();
        Statement statement = database.connection().createStatement()) {
      database.register(
          new ScalarFunction("endless", List.of(BIGINT), BIGINT, _ -> untilCancelled()));
      database.register(new ScalarFunction("same", List.of(BIGINT), BIGINT, a -> a.getLong(0)));
      database.register(
          new TableFunction("endless_plan", List.of(), columns, 1, _ -> untilCancelled()));
      database.register(
          new TableFunction(
              "endless_scan", List.of(), columns, 1, _ -> new Scan(2, () -> endless)));
      CompletableFuture<Void> cancelling = started.thenRunAsync(() -> cancel(statement));

      assertThatThrownBy(() -> statement.execute(sql))
          .hasMessageMatching("(?is).*(cancelled|interrupted).*");
      cancelling.join();
      assertThat(Queries.text(database, "SELECT same(1)")).isEqualTo("[[1]]");
    }
  }

  @Test
  void whatTiesACallToItsStatementDoesNotMakeItRunTwice() throws SQLException {
    AtomicInteger calls = new AtomicInteger();
    try (Database database = Database.open()) {
      database.register(
          new ScalarFunction("counted", List.of(BIGINT), BIGINT, _ -> calls.incrementAndGet()));
      Queries.rows(database, "SELECT counted(range) + 1, counted(range) + 2 FROM range(5)");
      assertThat(calls).hasValue(5);
    }
  }

  private static void cancel(Statement statement) {
    try {
      // Whoever cancels has been watching, and must not be held up by that.
      var _ = Database.progress(statement);
      statement.cancel();
    } catch (SQLException failure) {
      throw new AssertionError(failure);
    }
  }
}
