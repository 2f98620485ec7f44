package dev.copal.system.program;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stacks and variables against a live gdb, and counts of calls against callgrind. */
@Tag("slow")
class OtherToolsTest {
  private static final Path SOURCE = Guests.RESOURCES.resolve("analysis/variables.cpp");
  private static final String STOPS =
      """
      WITH stops AS (
        SELECT time, row_number() OVER (ORDER BY time) - 1 AS stop FROM calls WHERE function = 'probe'),
      frames AS (
        FROM stops, stack_at(time) WHERE file LIKE '%variables.cpp' OR function LIKE '<signal%')
      """;

  @ParameterizedTest
  @ValueSource(strings = {"-O0", "-O2"})
  void stacksAndVariablesAreGdbs(String level) throws SQLException {
    String gdb = Tools.require("gdb");
    Path program = Guests.compile(SOURCE, level);
    String script = Guests.RESOURCES.resolve("analysis/frames.py").toString();
    List<String> live =
        Outcome.of(List.of(gdb, "-nx", "-batch", "-x", script, program.toString()))
            .succeeded()
            .lines()
            .toList();
    try (Run run = Run.of(Run.SMALL_SEGMENTS, program)) {
      String frames = "SELECT concat_ws(' ', 'frame', stop, function, line, pc) FROM frames";
      assertThat(run.rows(STOPS + frames + " ORDER BY stop, depth"))
          .hasSizeGreaterThan(25)
          .isEqualTo(live.stream().filter(line -> line.startsWith("frame ")).toList());
      String locals =
          "SELECT 'local', stop, line, name, value FROM frames, locals_at(time, depth := depth)";
      // The recording still has some values that gdb has lost.
      List<String> known = live.stream().filter(line -> line.matches("local [^<]*")).toList();
      assertThat(known).hasSizeGreaterThan(8);
      assertThat(run.rows(STOPS + locals)).containsAll(known);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"-O0", "-O2"})
  void resultsAreWhatGdbsFinishPrints(String level) throws SQLException {
    Path program = Guests.compile(Guests.RESOURCES.resolve("analysis/results.cpp"), level);
    String script = Guests.RESOURCES.resolve("analysis/results.py").toString();
    List<String> live =
        Outcome.of(List.of(Tools.require("gdb"), "-nx", "-batch", "-x", script, program.toString()))
            .succeeded()
            .lines()
            .filter(line -> line.startsWith("result "))
            .toList();
    String results =
        "WITH typed AS (SELECT function, typed_result(pc, end_time, result) AS text FROM calls) ";
    try (Run run = Run.of(Run.SMALL_SEGMENTS, program)) {
      assertThat(run.rows(results + "SELECT 'result', * FROM typed WHERE function LIKE 'gives%'"))
          .hasSize(12)
          .containsExactlyInAnyOrderElementsOf(live);
      assertThat(run.rows(results + "SELECT text IS NULL FROM typed WHERE function LIKE 'omits%'"))
          .containsExactly("true", "true", "true", "true");
      assertThat(run.rows("SELECT coalesce(typed_result(0, -1, 0), typed_result(0, 9, 0), 'none')"))
          .containsExactly("none");
    }
  }

  @Test
  void withoutTypesNoResultIsCalledVoid() throws SQLException {
    Path program = Guests.compile(Guests.RESOURCES.resolve("analysis/results.cpp"), "-g1");
    try (Run run = Run.of(Run.SMALL_SEGMENTS, program)) {
      assertThat(
              run.rows(
                  "SELECT count(*), count(typed_result(pc, end_time, result)) FROM calls"
                      + " WHERE function LIKE 'gives%'"))
          .containsExactly("12 0");
    }
  }

  @Test
  void theSizeOfSegmentsChangesNothing() throws SQLException {
    Path program = Guests.compile(SOURCE, "-O2");
    String calls =
        "SELECT time, end_time, parent_time, depth, function, pc, caller, line FROM calls";
    try (Run small = Run.of(Run.SMALL_SEGMENTS, program);
        Run large = Run.of(Run.LARGE_SEGMENTS, program)) {
      assertThat(small.rows(calls)).hasSizeGreaterThan(5000).isEqualTo(large.rows(calls));
    }
  }

  /** But for one function that loops to its first instruction, which callgrind counts as a call. */
  @Test
  void sqliteMakesTheCallsThatCallgrindCounts() throws SQLException, IOException {
    String sqlite = Tools.require("sqlite3");
    String work =
        """
        CREATE TABLE t AS SELECT value AS n, hex(value * value) AS h FROM generate_series(1, 300);
        CREATE INDEX i ON t(h); SELECT count(*), max(a.h) FROM t a JOIN t b USING (h);\
        """;
    Path profile = Scratch.directory("callgrind").resolve("out");
    Outcome.of(
            List.of(
                Tools.require("valgrind"),
                "--tool=callgrind",
                "--compress-strings=no",
                "--separate-recs=1",
                "--callgrind-out-file=" + profile,
                sqlite,
                ":memory:",
                work))
        .succeeded();
    Map<String, Long> counts = new TreeMap<>();
    String callee = "";
    for (String line : Files.readAllLines(profile)) {
      if (line.startsWith("cfn=")) {
        callee = line.substring("cfn=".length());
      } else if (line.startsWith("calls=")
          && callee.startsWith("sqlite3")
          && !callee.equals("sqlite3WhereSplit")) {
        counts.merge(callee, Long.parseLong(line.split("[= ]", -1)[1]), Long::sum);
      }
    }
    try (Run run = Run.of(Run.SMALL_SEGMENTS * 16, sqlite, ":memory:", work)) {
      assertThat(
              run.rows(
                  """
                  SELECT function, count(*) FROM calls
                  WHERE function LIKE 'sqlite3%' AND function NOT LIKE 'sqlite3+0x%'
                    AND function <> 'sqlite3WhereSplit' GROUP BY ALL\
                  """))
          .hasSizeGreaterThan(200)
          .containsExactlyInAnyOrderElementsOf(
              counts.entrySet().stream()
                  .map(each -> each.getKey() + " " + each.getValue())
                  .toList());
    }
  }
}
