package dev.copal.system.program;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.Progress;
import dev.copal.index.Recording;
import dev.copal.index.lookup.TickRange;
import dev.copal.program.Program;
import dev.copal.program.calls.Calls;
import dev.copal.program.names.Symbols;
import dev.copal.sql.catalog.Catalog;
import dev.copal.sql.duckdb.Database;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import dev.copal.trace.store.Disk;
import dev.copal.trace.store.Segment;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Calls and stacks, against what the guests say of themselves. */
class ControlFlowTest {
  private static final Path SOURCE = Guests.RESOURCES.resolve("analysis/control.c");
  private static final String ALL_CALLS = "SELECT count(*), sum(hash(calls)) FROM calls";
  private static Run run;

  @BeforeAll
  static void record() throws SQLException {
    run = Run.of(Run.SMALL_SEGMENTS, Guests.compile(SOURCE));
  }

  @AfterAll
  static void close() throws SQLException {
    run.close();
  }

  @Test
  void eachProbeHasTheStackThatItNames() throws SQLException {
    checkProbes(run);
  }

  @Test
  void soItHasWithoutAPlt() throws SQLException {
    try (Run direct = Run.of(Run.LARGE_SEGMENTS, Guests.compile(SOURCE, "-fno-plt"))) {
      checkProbes(direct);
      assertThat(direct.rows("SELECT function FROM calls WHERE caller IN ('release', 'measure')"))
          .containsExactly("free", "strlen");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          caller, arg0, result | function LIKE 'tail%' | main 11 43; tail_start 21 43; tail_middle 42 43
          count(DISTINCT end_time), max(depth) - min(depth) | function LIKE 'tail%' | 1 2
          count(*), max(depth) - min(depth), first(result ORDER BY time) | function IN ('is_even', 'is_odd') | 1001 64 1
          count(*) | function = 'with_cold_part' | 1
          function, pc = address_of('free'), line | caller = 'release' | free true 39
          function, string_at(arg0, time), result | caller = 'measure' | strlen seven.. 7
          count(*), count(result), count(end_time), count(DISTINCT end_time) | function = 'thrower' | 4 0 4 1
          caller, arg0, result IS NULL | function = 'on_fault' | <signal handler called> 11 true
          count(*), count(DISTINCT depth), bool_and(result = arg0 + 1) | function = 'counted' | 100000 1 true
          result | function = 'count_under_timer' | 100000
          arg0, depth, parent_time, end_time IS NULL | function = 'coroutine' | 0 0 null false; 1 0 null false
          result > 0 | function = 'forker' | true
          end_time, result | function = 'victim' | null null
          """)
  void calls(String columns, String condition, String rows) throws SQLException {
    assertThat(run.rows("SELECT " + columns + " FROM calls WHERE " + condition))
        .containsExactly(rows.split("; ", -1));
  }

  @Test
  void aCallLiesWithinItsParentAndEndsWithAReturn() throws SQLException {
    assertThat(
            run.rows(
                """
                SELECT count(*) > 100000, bool_and(c.depth = p.depth + 1),
                  bool_and(c.pid <> p.pid OR p.end_time IS NULL OR c.end_time <= p.end_time)
                FROM calls c JOIN calls p ON p.time = c.parent_time\
                """))
        .containsExactly("true true true");
    assertThat(
            run.rows(
                """
                SELECT DISTINCT instruction FROM calls c JOIN executions e ON e.time = c.end_time
                WHERE result IS NOT NULL\
                """))
        .containsExactly("ret");
  }

  @Test
  void aSmashedStackAndAWaitingThreadStillShow() throws SQLException {
    assertThat(
            run.rows(
                """
                SELECT function FROM stack_at((SELECT max(time) FROM signals)) WHERE module = 'control'\
                """))
        .containsExactly("victim", "attacker", "main", "_start");
    assertThat(
            run.rows(
                """
                SELECT s.function FROM calls c, stack_at(c.time, tid := c.pid) s
                WHERE c.function = 'worker' AND s.file LIKE '%control.c'\
                """))
        .containsExactly("main");
  }

  @Test
  void theStoredFramesAreUsedAndMayBeDamaged() throws SQLException, IOException {
    List<String> fresh = run.rows(ALL_CALLS);
    try (Run again = run.reopened()) {
      assertThat(again.rows(ALL_CALLS)).isEqualTo(fresh);
    }
    Program program = Program.open(run.trace(), Progress.NONE);
    Recording recording = program.recording();
    try (Database database = Catalog.open(program)) {
      database.execute("CREATE TABLE found AS FROM calls WHERE function = 'count_under_timer'");
    }
    assertThat(recording.trace().segments()).hasSizeGreaterThan(20);
    assertThat(recording.trace().segmentsRead()).isEqualTo(1);

    Path file = run.trace().resolve("index/calls-5.arrows");
    byte[] whole = Files.readAllBytes(file);
    byte[] damaged = whole.clone();
    damaged[damaged.length / 2] ^= 1;
    Files.write(file, damaged);
    Program.open(run.trace(), Progress.NONE).calls().segmentsCalling(_ -> true);
    assertThat(file).hasBinaryContent(whole);
  }

  @Test
  void theTransfersThatWereNotedGiveWhatAReplayDoes() throws SQLException, IOException {
    checkAgainstReplay(run);
  }

  @Test
  void aPartOfASegmentHasTheSameStacksAsTheWhole() throws SQLException {
    Recording recording = Recording.open(run.trace(), Progress.NONE);
    Symbols symbols = new Symbols(recording);
    Calls whole = new Calls(recording, symbols, Progress.NONE);
    String moments = "SELECT time FROM calls WHERE function = 'probe' ORDER BY time";
    for (String moment : run.rows(moments)) {
      long time = Long.parseLong(moment);
      int tid = recording.threadAt(time).tid();
      Segment segment = recording.segment(recording.trace().segmentAt(time));
      long start = segment.info().startTime();
      int ticks = segment.timeline().ticks();
      for (int tick = 0; tick < ticks; tick += ticks / 8 + 1) {
        whole.stackAt(recording.threadAt(start + tick).tid(), start + tick);
      }
      Calls part = new Calls(recording, symbols, Progress.NONE);
      TickRange near = TickRange.around(segment.timeline(), (int) (time - start));
      for (long each : new long[] {time, start + near.first(), start + near.end() - 1}) {
        assertThat(part.stackAt(tid, each)).isEqualTo(whole.stackAt(tid, each));
      }
    }
  }

  @Test
  void framesStayWithGoroutinesWhoseStacksMove() throws SQLException, IOException {
    Path program = Scratch.directory("go").resolve("goroutines");
    String source = Guests.RESOURCES.resolve("analysis/goroutines.go").toString();
    Outcome.of(List.of(Tools.require("go"), "build", "-o", program.toString(), source)).succeeded();
    try (Run go = Run.of(Run.SMALL_SEGMENTS, program)) {
      assertThat(
              go.rows(
                  """
                  SELECT register_at('rax', c.time), count(*) FROM calls c, stack_at(c.time) s
                  WHERE c.function = 'main.probe' AND s.function = 'main.descend' GROUP BY ALL\
                  """))
          .containsExactlyInAnyOrder("40 41", "80 81", "120 121");
      assertThat(
              go.rows("SELECT count(*), count(result) FROM calls WHERE function = 'main.descend'"))
          .containsExactly("243 243");
      checkAgainstReplay(go);
    }
  }

  /** A copy without its index has nothing that the recorder noted. */
  private static void checkAgainstReplay(Run noted) throws SQLException, IOException {
    assertThat(noted.trace().resolve("index/transfers-1.arrows")).isRegularFile();
    Path copy = Scratch.directory("replayed").resolve("trace");
    Outcome.of(List.of("cp", "-r", noted.trace().toString(), copy.toString())).succeeded();
    Disk.delete(copy.resolve(Trace.INDEX));
    try (Run replayed = new Run(copy, noted.outcome(), dev.copal.sql.Copal.open(copy))) {
      for (String query :
          List.of(
              ALL_CALLS,
              "FROM allocations",
              "SELECT count(*), sum(hash(page_effects)) FROM page_effects")) {
        assertThat(noted.rows(query)).as(query).isEqualTo(replayed.rows(query));
      }
    }
  }

  private static void checkProbes(Run probed) throws SQLException {
    List<String> stacks =
        probed.rows(
            """
            SELECT 'probe ' || string_at(arg0, time), '=', string_agg(s.function, ' ' ORDER BY s.depth)
            FROM calls c, stack_at(c.time) s
            WHERE c.function = 'probe' AND (s.file LIKE '%control.c' OR s.function LIKE 'foreign%')
            GROUP BY time, arg0\
            """);
    assertThat(stacks).hasSize(28).allSatisfy(row -> assertThat(row).matches("(.*) = \\1"));
  }
}
