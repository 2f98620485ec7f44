package dev.copal.system.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The views against one another, against the source, and against strace and addr2line. */
@ResourceLock(Ledger.CONNECTION)
class ViewsTest {
  @ParameterizedTest
  @ValueSource(strings = {"executions", "register_writes", "memory_reads", "memory_writes"})
  void effectsComeInTimeOrder(String view) throws SQLException {
    List<Long> times = Ledger.rows("SELECT time FROM " + view).stream().map(Long::valueOf).toList();
    assertThat(times.size()).isGreaterThan(10_000);
    assertThat(IntStream.range(1, times.size()).filter(i -> times.get(i - 1) > times.get(i)))
        .isEmpty();
  }

  @Test
  void eachInstructionTakesOneTick() throws SQLException {
    assertThat(Ledger.rows("SELECT count(*), count(DISTINCT time) FROM executions"))
        .containsExactly("%1$d %1$d".formatted(Trace.open(Ledger.TRACE).instructions()));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          SELECT pid, pc, instruction, module, function, file, line, count FROM instructions \
            | SELECT pid, pc, instruction, module, function, file, line, count(*) FROM all_executions GROUP BY ALL
          SELECT pid, address, size, kind, min(first_time), max(last_time), sum(count) FROM address_effects GROUP BY ALL \
            | SELECT pid, address, size, kind, min(time), max(time), count(*) FROM accesses GROUP BY ALL
          SELECT pid, page, kind, min(first_time), max(last_time) FROM page_effects WHERE kind <> 'execute' GROUP BY ALL \
            | SELECT pid, page, kind, min(time), max(time) FROM (SELECT *, unnest([address & -4096, (address + size - 1) & -4096]) AS page FROM accesses) GROUP BY ALL
          SELECT pid, page, min(first_time), max(last_time), sum(count) FROM page_effects WHERE kind = 'execute' GROUP BY ALL \
            | SELECT pid, pc & -4096, min(time), max(time), count(*) FROM all_executions GROUP BY ALL
          SELECT time, pid, tid, pc, module, function, file, line FROM all_memory_reads \
            | SELECT e.* EXCLUDE (instruction) FROM all_memory_reads JOIN all_executions e USING (time)
          SELECT module, file, line FROM lines WHERE count > 0 \
            | SELECT DISTINCT module, file, line FROM all_executions WHERE line IS NOT NULL
          SELECT end_time, result FROM syscalls WHERE result IS NOT NULL AND name <> 'rt_sigreturn' \
            | SELECT end_time, value FROM syscalls s JOIN all_register_writes w ON w.time = end_time WHERE register = 'RAX' AND name <> 'rt_sigreturn'
          """)
  void twoWaysGiveTheSameRows(String one, String other) throws SQLException {
    String accesses =
        """
        WITH accesses AS (SELECT pid, address, size, time, 'read' AS kind FROM all_memory_reads
          UNION ALL SELECT pid, address, size, time, 'write' FROM all_memory_writes)
        """;
    assertThat(Ledger.rows(one)).hasSizeGreaterThan(20);
    assertThat(Ledger.rows(accesses + "(%s) EXCEPT ALL (%s) LIMIT 5".formatted(one, other)))
        .isEmpty();
    assertThat(Ledger.rows(accesses + "(%s) EXCEPT ALL (%s) LIMIT 5".formatted(other, one)))
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          SELECT list([len(argv), exit_code, signal]), count(parent_pid) FROM processes | [[1, 0, null], [1, 3, null]] 1
          SELECT count(*), count(DISTINCT pid), count(end_time) FROM threads | 3 2 3
          SELECT list(concat_ws(' ', name, coalesce(address, -1))) FROM signals WHERE name <> 'SIGCHLD' | [SIGUSR1 -1, SIGSEGV 16]
          SELECT DISTINCT end_time, result, writes_known FROM syscalls WHERE name = 'exit_group' | null null true
          SELECT count(DISTINCT time), sum(size) FROM executions JOIN memory_writes USING (time, module) WHERE instruction LIKE 'rep movsb%' AND module = 'ledger' | 1 10000
          SELECT count(*) FROM executions WHERE instruction LIKE 'rep movsb%' AND module = 'ledger' | 1
          SELECT max(size), bool_and(octet_length(bytes) = size AND (value IS NULL) = (size > 8)) FROM memory_writes | 4096 true
          SELECT value, bytes FROM memory_writes WHERE address = address_of('debt') AND time > 0 | 4294967291 fbffffff
          SELECT DISTINCT register LIKE 'zmm%', octet_length(bytes), value FROM register_writes WHERE register LIKE '_mm%' | true 64 null
          SELECT list(count) FROM lines WHERE file LIKE '%/ledger.c' AND line IN (27, 35) | [10, 0]
          SELECT DISTINCT line FROM executions WHERE function = 'scramble' | 23
          SELECT list(concat_ws(' ', permissions, end_address - start_address)) FROM mappings JOIN processes USING (pid) WHERE start_address = 0x70000000 AND parent_pid IS NULL | [rw-p 4096, rw-p 4096]
          SELECT DISTINCT kind, size FROM symbols WHERE name = 'cells' | object 1024
          """)
  void answersAreThoseOfTheSource(String query, String row) throws SQLException {
    assertThat(Ledger.rows(query)).containsExactly(row);
  }

  /**
   * With an argument, the program starts no thread or process, so its calls are always the same.
   */
  @Test
  void systemCallsAreThoseThatStraceSees() throws IOException {
    Path log = Scratch.directory("strace").resolve("log");
    Outcome.of(
            List.of(
                Tools.require("strace"), "-o", log.toString(), Ledger.PROGRAM.toString(), "alone"))
        .succeeded();
    Pattern call = Pattern.compile("(\\w+)\\(.*\\) += (\\S+).*");
    List<String> expected = new ArrayList<>();
    for (String line : Files.readAllLines(log)) {
      Matcher match = call.matcher(line);
      // The trace starts inside the execve, and copal refuses rseq.
      if (match.matches() && !match.group(1).matches("execve|rseq")) {
        expected.add(
            match.group(1)
                + ","
                + (match.group(1).matches("read|openat|access|close|exit_group")
                    ? match.group(2)
                    : "-"));
      }
    }
    assertThat(expected).hasSizeGreaterThan(20);
    assertThat(
            Recording.ofGuest("sql/ledger.c", "alone")
                .query(
                    """
                    SELECT name, CASE WHEN name IN ('read', 'openat', 'access', 'close', 'exit_group')
                      THEN CASE WHEN result < 0 THEN '-1' ELSE coalesce(result::VARCHAR, '?') END ELSE '-' END
                    FROM syscalls WHERE name <> 'rseq'
                    """))
        .containsExactlyElementsOf(expected);
  }

  @Test
  void placesAndCoveredLinesAreThoseOfAddr2line() throws SQLException {
    String ran =
        " FROM instructions JOIN modules USING (pid, module) WHERE module = 'ledger' AND line IS"
            + " NOT NULL ORDER BY pid, pc";
    List<String> command =
        new ArrayList<>(List.of(Tools.require("addr2line"), "-fpe", Ledger.PROGRAM.toString()));
    command.addAll(Ledger.rows("SELECT hex(pc - load_bias)" + ran));
    List<String> expected =
        Outcome.of(command)
            .succeeded()
            .replaceAll(" \\(discriminator \\d+\\)", "")
            .lines()
            .toList();
    assertThat(expected)
        .hasSizeGreaterThan(100)
        .allMatch(
            line ->
                line.contains(Ledger.SOURCE.getFileName().toString())
                    || line.contains("/usr/include"));
    assertThat(
            Ledger.rows("SELECT function || ' at ' || file || ':' || line" + ran).stream()
                .map(ViewsTest::withoutDirectory))
        .containsExactlyElementsOf(expected.stream().map(ViewsTest::withoutDirectory).toList());
    assertThat(
            Ledger.rows(
                "SELECT parse_filename(file) || ':' || line FROM lines WHERE module = 'ledger' AND"
                    + " count > 0"))
        .hasSameElementsAs(expected.stream().map(line -> line.replaceFirst(".*/", "")).toList());
  }

  /** The compiler's path may have {@code ..} in it. */
  private static String withoutDirectory(String place) {
    return place.replaceFirst(" at .*/", " at ");
  }
}
