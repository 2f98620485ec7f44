package dev.copal.system.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.Progress;
import dev.copal.program.Program;
import dev.copal.sql.catalog.Catalog;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.text.SqlScript;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.store.Trace;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@ResourceLock(Ledger.CONNECTION)
class PruningTest {
  private static final int FILTERS_OF_A_VIEW = 40;
  private static final List<String> COMPARISONS =
      List.of("=", "=", "=", "<", "<=", ">", ">=", "<>");

  @ParameterizedTest
  @CsvSource({
    "executions, time pid tid pc module function file line instruction",
    "register_writes, time pid tid pc module function file line register value",
    "memory_reads, time pid tid pc module function file line address size value",
    "memory_writes, time pid tid pc module function file line address size value source",
    "page_effects, pid page kind first_time last_time",
    "address_effects, pid address size kind first_time last_time",
    "instructions, pid pc module function file line"
  })
  void randomFiltersGiveTheRowsOfACopy(String view, String names) throws SQLException {
    Random random = new Random(view.hashCode());
    List<String> columns = List.of(names.split(" ", -1));
    long count = Ledger.number("SELECT count(*) FROM all_" + view);
    int withRows = 0;
    for (int i = 0; i < FILTERS_OF_A_VIEW; i++) {
      String filter = filter(random, view, columns, random.nextLong(count), 2);
      String query = "SELECT count(*), sum(hash(t)) FROM %s t WHERE %s";
      List<String> expected = Ledger.rows(query.formatted("all_" + view, filter));
      assertThat(Ledger.rows(query.formatted(view, filter))).as(filter).isEqualTo(expected);
      withRows += expected.getFirst().startsWith("0 ") ? 0 : 1;
    }
    assertThat(withRows).isGreaterThan(FILTERS_OF_A_VIEW / 2);
  }

  /** A step of the kernel can come in a segment that does not run the code at its pc. */
  @ParameterizedTest
  @ValueSource(strings = {"memory_writes", "register_writes"})
  void everyPlaceOfAKernelStepIsFound(String view) throws SQLException {
    List<String> filters =
        Ledger.rows(
            """
            FROM (FROM all_%s ANTI JOIN all_executions USING (time) SEMI JOIN (FROM all_memory_writes WHERE source = 'kernel') USING (pc))
            SELECT DISTINCT unnest(['pc = ' || pc, 'function = ''' || coalesce(function, '') || ''''])
            """
                .formatted(view));
    assertThat(filters).hasSizeGreaterThan(10);
    for (String filter : filters) {
      String query = "SELECT count(*) FROM %s WHERE " + filter;
      assertThat(Ledger.rows(query.formatted(view)))
          .as(filter)
          .isEqualTo(Ledger.rows(query.formatted("all_" + view)));
    }
  }

  /** The rounds of a rep can come in the segment before their tick. */
  @ParameterizedTest
  @ValueSource(strings = {"executions", "memory_writes", "register_writes"})
  void timesAtTheEdgesOfSegmentsAreFound(String view) throws SQLException {
    for (SegmentInfo segment : Trace.open(Ledger.TRACE).segments()) {
      String query = "SELECT count(*) FROM %s WHERE time = " + segment.startTime();
      assertThat(Ledger.rows(query.formatted(view)))
          .as(query)
          .isEqualTo(Ledger.rows(query.formatted("all_" + view)));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          0 | SELECT 1
          0 | FROM syscalls, processes, signals
          0 | FROM page_effects
          0 | FROM instructions
          0 | FROM lines WHERE module = 'ledger'
          0 | FROM executions WHERE function = 'embezzle'
          0 | FROM register_writes WHERE register = 'none'
          1 | FROM executions WHERE time BETWEEN 10 AND 20
          1 | FROM register_writes WHERE time = 10 AND register = 'RSP'
          1 | FROM executions WHERE pc = address_of('audit')
          1 | FROM executions WHERE function = 'audit'
          1 | FROM memory_writes WHERE function = 'audit'
          1 | FROM executions WHERE file LIKE '%ledger.c' AND line = 31
          2 | FROM executions WHERE function = 'audit' OR time = 10
          1 | FROM memory_writes WHERE address = address_of('late') AND time > 10
          2 | FROM memory_reads WHERE address BETWEEN address_of('text') + 5000 AND address_of('text') + 5100
          2 | FROM address_effects WHERE address = address_of('late') AND kind = 'write'
          1 | FROM last_write(address_of('late'), 8, 1e9)
          """)
  void aQueryReadsFewSegments(int most, String query) throws SQLException {
    assertThat(segmentsReadBy(query)).isBetween((long) Math.min(most, 1), (long) most);
  }

  @Test
  void modulesProcessesAndThreadsPrune() throws SQLException {
    long all = segmentsReadBy("FROM executions");
    assertThat(all).isGreaterThan(15);
    for (String filter :
        List.of(
            "module = 'ledger'",
            "pid = " + Ledger.number("SELECT max(pid) FROM processes WHERE exit_code = 3"),
            "tid = " + Ledger.number("SELECT tid FROM threads WHERE tid <> pid"))) {
      // How many segments have such rows depends on the schedule.
      long withRows = Trace.open(Ledger.TRACE).segments().size() - segmentsWithout(filter);
      assertThat(withRows).as(filter).isBetween(1L, all - 1);
      assertThat(segmentsReadBy("FROM executions WHERE " + filter))
          .as(filter)
          .isBetween(withRows, Math.max(withRows, all * 2 / 3));
    }
  }

  private static long segmentsWithout(String filter) throws SQLException {
    long count = 0;
    for (SegmentInfo segment : Trace.open(Ledger.TRACE).segments()) {
      String query =
          "SELECT count(*) FROM all_executions WHERE time >= %d AND time < %d AND %s"
              .formatted(segment.startTime(), segment.endTime(), filter);
      if (Ledger.number(query) == 0) {
        count++;
      }
    }
    return count;
  }

  private static long segmentsReadBy(String query) throws SQLException {
    Program program = Program.open(Ledger.TRACE, Progress.NONE);
    try (Database database = Catalog.open(program)) {
      Ledger.rows(database.connection(), "SELECT count(*) FROM (" + query + ")");
    }
    return program.trace().segmentsRead();
  }

  /** Most constants come from one row, so that a conjunction is seldom empty. */
  private static String filter(
      Random random, String view, List<String> columns, long row, int depth) throws SQLException {
    if (depth > 0 && random.nextInt(4) != 0) {
      boolean both = random.nextInt(3) != 0;
      return "(%s %s %s)"
          .formatted(
              filter(random, view, columns, row, depth - 1),
              both ? "AND" : "OR",
              filter(random, view, columns, both ? row : random.nextLong(row + 1), depth - 1));
    }
    String column = columns.get(random.nextInt(columns.size()));
    String value = constant(view, column, row);
    if (value.startsWith("'") && value.length() > 4 && random.nextInt(4) == 0) {
      return column + " LIKE '%" + value.substring(3);
    }
    return switch (random.nextInt(5)) {
      case 0 ->
          "%s IN (%s, %s)"
              .formatted(column, value, constant(view, column, random.nextLong(row + 1)));
      case 1 ->
          "%s BETWEEN %s AND %s"
              .formatted(
                  column, constant(view, column, Math.max(0, row - random.nextInt(50))), value);
      default -> column + " " + COMPARISONS.get(random.nextInt(COMPARISONS.size())) + " " + value;
    };
  }

  private static String constant(String view, String column, long row) throws SQLException {
    String value =
        Ledger.rows("SELECT %s FROM all_%s WHERE rowid = %d".formatted(column, view, row))
            .getFirst();
    return value.matches("null|-?\\d+") ? value : SqlScript.quote(value);
  }
}
