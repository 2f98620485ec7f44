package dev.copal.system.program;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Guests;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Heap blocks, names of addresses and output, against what the guest printed. */
class HeapAndOutputTest {
  private static Run run;

  @BeforeAll
  static void record() throws SQLException {
    run = Run.of(Run.SMALL_SEGMENTS, Guests.executable("analysis/blocks.cpp"));
  }

  @AfterAll
  static void close() throws SQLException {
    run.close();
  }

  @Test
  void theBlocksAreThoseThatTheGuestPrinted() throws SQLException {
    List<String> printed = run.outcome().succeeded().lines().skip(1).toList();
    assertThat(
            run.rows(
                """
                SELECT concat(address, ',', size, ',', line, ',', free_line) FROM allocations
                WHERE caller = 'blocks'\
                """))
        .hasSize(14)
        .isEqualTo(printed);
  }

  @Test
  void aBlockIsTimedByTheReturnsOfItsCalls() throws SQLException {
    assertThat(
            run.rows(
                """
                SELECT made.function, freed.function FROM allocations a
                JOIN calls made ON made.end_time = a.time AND made.caller = 'blocks'
                JOIN calls freed ON freed.end_time = a.free_time AND freed.caller = 'blocks'
                WHERE size IN (10, 13) ORDER BY size\
                """))
        .containsExactly("malloc free", "malloc realloc");
  }

  @Test
  void lookingUpABlockAgreesWithAScan() throws SQLException {
    assertThat(
            run.rows(
                """
                WITH questions AS (
                  SELECT DISTINCT a.address + x * (a.size - 1) + y AS place, b.time + z AS moment
                  FROM allocations a, allocations b, range(2) p(x), range(-1, 2) q(y), range(2) r(z))
                SELECT count(*) > 1000, count(found) > 500, bool_and(found IS NOT DISTINCT FROM scanned)
                FROM (
                  SELECT (SELECT time FROM allocation_at(place, moment)) AS found,
                    (SELECT max(time) FROM allocations
                     WHERE time < moment AND address <= place AND place < address + size) AS scanned
                  FROM questions)\
                """))
        .containsExactly("true true true");
  }

  @Test
  void addressesAreWhatTheGuestSaysTheyAre() throws SQLException {
    assertThat(
            run.rows(
                "SELECT string_at(arg1, time), '=', symbolize(arg0, time) FROM calls WHERE function"
                    + " = 'look'"))
        .hasSize(10)
        .allSatisfy(row -> assertThat(row).matches("(.*) = \\1"));
  }

  @Test
  void outputIsWhatWasPrinted() throws SQLException {
    assertThat(
            run.rows(
                "SELECT string_agg(text, '' ORDER BY time) FROM output GROUP BY fd ORDER BY fd"))
        .containsExactly(run.outcome().out(), run.outcome().err());
    assertThat(run.rows("SELECT text FROM output_lines WHERE fd = 1"))
        .isEqualTo(run.outcome().out().lines().toList());
    assertThat(run.rows("SELECT text FROM output_lines WHERE fd = 2"))
        .containsExactly("one", "two", "three");
  }

  @Test
  void aBufferedLineIsTimedWhenItWasFinished() throws SQLException {
    assertThat(
            run.rows(
                """
                SELECT text FROM output_lines, (SELECT min(time) a, max(time) b FROM calls WHERE function = 'mark')
                WHERE time BETWEEN a AND b\
                """))
        .containsExactly("first line");
  }
}
