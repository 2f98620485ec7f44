package dev.copal.system.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.sql.text.SqlErrors;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The look-up functions, against brute force over copies of the views and against the source. */
@ResourceLock(Ledger.CONNECTION)
class LookUpsTest {
  /** Seeded times, with addresses in the program's own data, and who runs then. */
  private static final String PROBES =
      """
      WITH written AS (
        SELECT row_number() OVER (ORDER BY time, address) AS n, address + size // 2 AS address FROM all_memory_writes
        WHERE address BETWEEN (SELECT min(address) FROM symbols WHERE module = 'ledger' AND name = 'balance') - 64
          AND address_of('_end')),
      places AS (
        SELECT address, n FROM written WHERE hash(n) % 100 = 0
        UNION ALL SELECT address_of('text') + range * 1021, range FROM range(10)
        UNION ALL SELECT address_of('copy') + range * 1021, range + 10 FROM range(10)
        UNION ALL SELECT address_of('balance'), range + 20 FROM range(30)),
      probes AS (
        SELECT n, p.address - (hash(n, 1) % 4)::BIGINT AS address, 1 + (hash(n, 2) % 12)::BIGINT AS size, time, pid
        FROM places p JOIN all_executions
          ON time = (SELECT max(time) FROM all_executions) - (hash(n, 3) % 200000)::BIGINT),
      seen AS (
        SELECT p AS probe, w, w.rowid AS place FROM probes p, all_memory_writes w, processes child
        WHERE child.exit_code = 3 AND w.address < p.address + p.size AND w.address + w.size > p.address
          AND (w.pid = p.pid OR (p.pid = child.pid AND w.time < child.start_time)))
      """;

  @ParameterizedTest
  @CsvSource({"last_write, arg_max, <", "next_write, arg_min, >="})
  void theNearestWriteIsThatOfBruteForce(String function, String nearest, String side)
      throws SQLException {
    List<String> expected =
        Ledger.rows(
            PROBES
                + "SELECT probe::VARCHAR, %s(w, place)::VARCHAR FROM seen WHERE w.time %s probe.time GROUP BY 1 ORDER BY ALL"
                    .formatted(nearest, side));
    assertThat(expected).hasSizeGreaterThan(50);
    assertThat(
            Ledger.rows(
                PROBES
                    + "SELECT p::VARCHAR, w::VARCHAR FROM probes p, %s(address, size, time) w ORDER BY ALL"
                        .formatted(function)))
        .containsExactlyElementsOf(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          SELECT count(*) FROM history(?) | 11
          SELECT count(*) FROM history(address_of(?), 8) | 11
          SELECT value FROM last_write(address_of(?), 8, 1e9) | 155
          """)
  void aNameCanBeAParameter(String query, long answer) throws SQLException {
    try (PreparedStatement statement = Ledger.connection().prepareStatement(query)) {
      statement.setString(1, "balance");
      ResultSet rows = statement.executeQuery();
      assertThat(rows.next()).isTrue();
      assertThat(rows.getLong(1)).isEqualTo(answer);
    }
  }

  @Test
  void memoryHoldsWhatWasReadThen() throws SQLException {
    assertThat(
            Ledger.rows(
                """
                SELECT count(*) > 500, count(*) FILTER (
                  value_at(address, size, time) IS DISTINCT FROM value
                  OR memory_at(address, size, time, tid := tid) IS DISTINCT FROM bytes)
                FROM all_memory_reads WHERE hash(time) % 50 = 0 AND module <> '[vdso]'
                """))
        .containsExactly("true 0");
  }

  @Test
  void registersHoldWhatWasLastWritten() throws SQLException {
    assertThat(
            Ledger.rows(
                """
                WITH probes AS (
                  SELECT time, tid, pc FROM all_executions
                  WHERE hash(time) % 5000 = 0 OR time - 1 IN (SELECT time FROM signals)
                    OR time - 1 IN (SELECT end_time FROM syscalls WHERE name IN ('rt_sigreturn', 'arch_prctl'))),
                expected AS (
                  SELECT p.time, register, arg_max(bytes, w.rowid) AS bytes
                  FROM probes p JOIN all_register_writes w ON w.tid = p.tid AND w.time < p.time GROUP BY ALL),
                found AS (SELECT time, r.* FROM probes, registers_at(time) r WHERE register <> 'RIP')
                SELECT count(*) > 1000, count(*) FILTER (expected.bytes IS DISTINCT FROM found.bytes),
                  count(*) FILTER (value <> register_at(register, time)),
                  (SELECT count(*) FROM probes WHERE register_at('rip', time) IS DISTINCT FROM pc)
                FROM expected FULL JOIN found USING (time, register)
                """))
        .containsExactly("true 0 0 0");
  }

  @ParameterizedTest
  @CsvSource({"cells, 1024", "text, 10000", "copy, 10000"})
  void aHistoryHasEveryOverlappingWrite(String name, int size) throws SQLException {
    List<String> expected =
        Ledger.rows(
            """
            FROM all_memory_writes
            WHERE address < address_of('%1$s') + %2$d AND address + size > address_of('%1$s') ORDER BY rowid
            """
                .formatted(name, size));
    assertThat(expected).hasSizeGreaterThan(2);
    assertThat(Ledger.rows("SELECT * EXCLUDE (old_value, new_value) FROM history('" + name + "')"))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          SELECT list(new_value - old_value), min(old_value) FROM history('balance') | [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, -156] 100
          SELECT old_value, new_value FROM processes p, history('balance', pid := p.pid) WHERE exit_code = 3 AND value < 0 | 155 -1
          SELECT count(*) FROM processes p, history('balance', pid := p.pid) WHERE exit_code = 3 | 11
          SELECT old_value, new_value FROM history(address_of('debt') + 1, 2) WHERE function = 'main' | 0 65535
          SELECT list([old_value, new_value]) FROM history(0x70000000, 4) | [[0, 256], [0, 131072]]
          SELECT list(size) FROM history('text') WHERE time > 0 | [4096, 4096, 1808]
          SELECT address - address_of('text'), source FROM last_write(address_of('text') + 5000, 1, 1e9) | 4096 kernel
          SELECT signed(value_at(address_of('debt'), 4, 1e9), 4), as_double(value_at(address_of('rate'), 8, 1e9)) | -5 2.5
          SELECT string_at(address_of('copy'), 1e9) | a string that is longer than the first piece \\xff read
          SELECT value_at(0, 8, 10), memory_at(-1, 8, 10), string_at(16, 10), value_at(NULL, 8, 10), register_at('rax', -5) | null null null null null
          SELECT list(register_at('EDI', time) ORDER BY time)[:3] FROM executions WHERE pc = address_of('deposit') | [1, 2, 3]
          SELECT register_at('rip', time) = pc, address FROM signals WHERE name = 'SIGSEGV' | true 16
          SELECT bool_and(register_at('ah', time) = (value >> 8) & 255 AND register_at('ax', time) = value & 0xffff) FROM range(100, 900) t(time), registers_at(time) WHERE register = 'rax' | true
          SELECT count(DISTINCT register_at('rsp', (SELECT end_time FROM threads WHERE tid <> pid), tid := tid)) FROM threads | 2
          SELECT address_of('ledger', address - load_bias) = address_of('main') FROM symbols JOIN modules USING (pid, module) WHERE name = 'main' LIMIT 1 | true
          SELECT list(address_of(name) = address) FROM (SELECT DISTINCT name, address FROM symbols WHERE name IN ('main', 'balance')) | [true, true]
          """)
  void answersAreThoseOfTheSource(String query, String row) throws SQLException {
    assertThat(Ledger.rows(query)).containsExactly(row);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          SELECT address_of('balanse') | no symbol named 'balanse'; did you mean balance
          FROM executions WHERE pc = address_of('nothing_like_it') | no symbol named 'nothing_like_it'
          FROM history('account.owner') | no symbol named 'account.owner'; for a field or an element
          SELECT address_of('other', 1) | no module named 'other'
          SELECT register_at('rxa', 5) | no register named 'rxa'
          SELECT value_at(1, 0, 5) | the size must be at least 1, not 0
          SELECT memory_at(1, -1, 5) | the size must be from 0 to
          SELECT signed(1, 9) | the size must be from 1 to 8, not 9
          FROM registers_at(5, tid := 1) | the trace has no thread 1
          FROM last_write(1, 1, 1, pid := 0x100000001) | the trace has no process 4294967297
          FROM history(0x70000000) | history takes a name, or an address and a size
          """)
  void aMistakeIsNamed(String query, String start) {
    assertThatThrownBy(() -> Ledger.rows(query))
        .isInstanceOfSatisfying(
            SQLException.class,
            failure -> assertThat(SqlErrors.oneLine(failure)).startsWith(start));
  }
}
