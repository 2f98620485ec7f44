package dev.copal.system.windows;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.trace.model.Change;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A part of a run must give the answers that a recording of all of it gives. */
class AgainstWholeRunTest {
  private static final int ROUNDS = 400;
  private static final int STEP_FRAMES = 6;

  private static final List<String> STATE =
      List.of(
          "SELECT depth, function, pc, sp, line FROM stack_at(?)",
          "SELECT md5(memory_at(address_of('cells'), 32768, ?)), value_at(address_of('before'), 8,"
              + " ?)",
          """
          SELECT string_at(value_at(address_of(name), 8, ?), ?)
          FROM unnest(['text', 'moving', 'private_file', 'discarded']) names(name) ORDER BY name
          """,
          "SELECT string_at(value_at(address_of('private_file'), 8, ?) + 4096, ?)",
          """
          SELECT md5(memory_at(value_at(address_of(name), 8, ?), 4096, ?))
          FROM unnest(['shared', 'shared_file']) names(name) ORDER BY name
          """,
          "SELECT register_at('rip', ?), register_at('rsp', ?), register_at('rbx', ?)",
          """
          SELECT page, permissions, file_offset + page - start_address
          FROM mappings, range(start_address, if(path LIKE '/%', end_address, 0), 4096) pages(page)
          WHERE path LIKE '/%' AND start_time < ? AND coalesce(end_time, ?) >= ? ORDER BY ALL
          """,
          "SELECT module, load_bias FROM modules WHERE start_time < ? ORDER BY ALL");

  private static Path program;
  private static Part whole;

  @BeforeAll
  static void recordAll() throws SQLException {
    program = Guests.executable("windows/deep.c");
    whole = Part.record("", program, ROUNDS);
  }

  @AfterAll
  static void close() throws SQLException {
    whole.close();
  }

  @Test
  void aWindowFromTheNthCallToAnother() throws SQLException {
    try (Part part = Part.record("--from step:390 --until finale", program, ROUNDS)) {
      assertThat(part.outcome().status()).isEqualTo(7);
      assertThat(part.outcome().out()).isEqualTo(whole.outcome().out());
      long shift =
          whole.number("SELECT time - 1 FROM calls WHERE function = 'step' AND arg0 = 389");
      assertSameState(part, 1, shift + 1);
      assertSameState(part, 5000, shift + 5000);
      assertSameLocals(part, 5000, shift + 5000);
      assertSameCalls(part, shift);
      long end = part.trace().endTime();
      assertSameState(part, end, whole.number("SELECT time FROM calls WHERE function = 'finale'"));

      assertThat(part.rows("FROM last_write(address_of('text'), 8, ?)", end)).isEmpty();
      assertThat(part.rows("SELECT old_value FROM history('steps') LIMIT 1"))
          .containsExactly("389");
      assertThat(part.rows("SELECT parent_time FROM calls WHERE time = 1")).containsExactly("null");
      assertThatThrownBy(() -> part.rows("FROM stack_at(?)", end + 1))
          .hasMessageContaining("outside the trace, which has the times from 1 to " + end);
    }
  }

  @Test
  void theLastPartKeepsItsTimes() throws SQLException, IOException {
    try (Part part = Part.record("--keep-last 1M", program, ROUNDS)) {
      assertThat(part.outcome()).isEqualTo(whole.outcome());
      assertThat(part.bytes()).isBetween(400_000L, 1_000_000L);
      long first = part.trace().firstTime();
      assertThat(first).isGreaterThan(500_000);
      for (long time : List.of(first, first + 1, first + 100_000)) {
        assertSameState(part, time, time);
      }
      assertSameLocals(part, first, first);
      assertSameCalls(part, 0);
      String freed = "SELECT time FROM calls WHERE function = 'finale'";
      assertSameState(part, part.number(freed), whole.number(freed));
      assertThat(
              part.rows(
                  "FROM allocation_at(value_at(address_of('text'), 8, ?), ?)",
                  part.trace().endTime()))
          .isEmpty();

      assertThatThrownBy(() -> part.rows("SELECT value_at(address_of('steps'), 8, ?)", first - 1))
          .hasMessageContaining("from " + first + " to " + part.trace().endTime());
      long dropped = whole.number("SELECT count(*) FROM executions WHERE time < " + first);
      assertThat(
              Copal.run("info", part.directory(), "--format", "json").succeeded().replace(" ", ""))
          .contains("\"start_time\":" + first + ",", "\"dropped_instructions\":" + dropped + ",");
    }
  }

  @Test
  void aLimitOfInstructionsIsExact() throws SQLException {
    try (Part part = Part.record("--max-instructions 500003", program, ROUNDS)) {
      assertThat(part.outcome().out()).isEqualTo(whole.outcome().out());
      assertThat(part.trace().instructions()).isEqualTo(500_003);
      assertThat(part.trace().manifest().extent().exit()).isEqualTo(new Change.ProcessExit(7, 0));
      assertSameState(part, part.trace().endTime(), part.trace().endTime());
    }
  }

  @Test
  void aLimitOfSizeIsKept() throws SQLException, IOException {
    try (Part part = Part.record("--max-size 800k", program, ROUNDS)) {
      assertThat(part.outcome().status()).isEqualTo(7);
      assertThat(part.outcome().err()).contains("its size limit");
      assertThat(part.bytes()).isBetween(400_000L, 800_000L);
      assertSameState(part, part.trace().endTime(), part.trace().endTime());
    }
  }

  private static void assertSameState(Part part, long time, long timeInWhole) throws SQLException {
    for (String query : STATE) {
      List<String> expected = whole.rows(query, timeInWhole);
      assertThat(expected).as(query).isNotEmpty().noneMatch(row -> row.startsWith("null"));
      assertThat(part.rows(query, time)).as("%s at %d", query, time).isEqualTo(expected);
    }
  }

  /** Those of the outer frames are in registers that inner ones have saved. */
  private static void assertSameLocals(Part part, long time, long timeInWhole) throws SQLException {
    String query =
        "SELECT d, l.name, l.value FROM range(1, %d) depths(d), locals_at(?, depth := d) l"
                .formatted(STEP_FRAMES)
            + " WHERE l.name IN ('levels', 'kept', 'on_stack') AND d > 1 ORDER BY ALL";
    List<String> expected = whole.rows(query, timeInWhole);
    assertThat(expected).contains("3 kept 30", "3 on_stack 102");
    assertThat(part.rows(query, time)).isEqualTo(expected);
  }

  /** These are made from within the starting frames, and after returning from most of them. */
  private static void assertSameCalls(Part part, long shift) throws SQLException {
    String query =
        "SELECT function, depth, caller, line, if(function = 'step', result, 0) FROM calls WHERE"
            + " time >= ? AND function IN ('step', 'mremap', 'pwrite', 'printf') ORDER BY time";
    long first = part.trace().firstTime();
    assertThat(part.rows(query, first))
        .hasSizeGreaterThan(10)
        .isEqualTo(whole.rows(query, first + shift));
  }
}
