package dev.copal.sql.duckdb;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

class SpinBrakeTest {
  private static final Duration READ = Duration.ofMillis(150);
  private static final int ROUNDS = 8;

  /** Either thread may take the scan, so it takes several rounds to meet a waiting one. */
  @Test
  void waitingForASlowScanTakesLittleProcessorTime() throws SQLException {
    PartitionReader slow =
        new PartitionReader() {
          @Override
          public void open(int partition) {}

          @Override
          public int read(Chunk chunk) {
            LockSupport.parkNanos(READ.toNanos());
            return 0;
          }
        };
    List<Column> columns = List.of(new Column("n", SqlType.Simple.BIGINT));
    ThreadMXBean clock = ManagementFactory.getThreadMXBean();
    try (Database database = Database.open()) {
      database.register(
          new TableFunction("slow", List.of(), columns, 1, _ -> new Scan(1, () -> slow)));
      database.execute("SET threads = 2");
      Queries.rows(database, "SELECT count(*) FROM slow()");
      for (int round = 0; round < ROUNDS; round++) {
        long before = clock.getCurrentThreadCpuTime();
        assertThat(Queries.text(database, "SELECT count(*) FROM slow()")).isEqualTo("[[0]]");
        assertThat(Duration.ofNanos(clock.getCurrentThreadCpuTime() - before))
            .isLessThan(READ.dividedBy(2));
      }
    }
  }
}
