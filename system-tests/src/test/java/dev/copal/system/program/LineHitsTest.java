package dev.copal.system.program;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.base.Lazy;
import dev.copal.base.Progress;
import dev.copal.program.Program;
import dev.copal.sql.catalog.Catalog;
import dev.copal.sql.duckdb.Database;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Rows;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * {@code line_hits}, {@code inlined_calls}, {@code source_file} and the counts of {@code calls}.
 */
@Tag("slow")
class LineHitsTest {
  private static final Path SOURCE = Guests.RESOURCES.resolve("analysis/lines.c");
  private static final String HERE = "file = source_file('lines.c')";
  private static final int ROUNDS = 600_000;
  private static final Lazy<Recording> LONG =
      new Lazy<>(() -> Recording.of(Guests.compile(SOURCE, "-O0"), "" + ROUNDS));

  @ParameterizedTest
  @ValueSource(strings = {"gcc", "clang"})
  void countsAsGcovDoes(String compiler) throws IOException {
    Recording recording = record(compiler, "-O0");
    Map<Integer, Long> expected = gcov();
    // gcov also counts lines that have no instruction, such as the labels of a switch.
    expected
        .keySet()
        .retainAll(
            recording.query("SELECT line FROM lines WHERE module = 'lines' AND " + HERE).stream()
                .map(Integer::valueOf)
                .toList());
    assertThat(expected).hasSizeGreaterThan(45);
    assertThat(hits(recording)).containsAllEntriesOf(expected);
  }

  @Test
  void theHeadOfARustLoopRunsInEveryRound() throws IOException {
    Path source =
        Files.writeString(
            Scratch.directory("rust").resolve("rounds.rs"),
            """
            fn main() {
              let mut v = Vec::new();
              for i in 0..10u64 {
                v.push(i);
              }
            }
            """);
    Path program = source.resolveSibling("rounds");
    Outcome.of(List.of(Tools.require("rustc"), "-g", "-o", program.toString(), source.toString()))
        .succeeded();
    List<String> counts =
        Recording.of(program)
            .query(
                "SELECT count(*) FROM line_hits WHERE file = source_file('rounds.rs') AND line IN"
                    + " (3, 4) GROUP BY line ORDER BY line");
    // The loop's set-up counts twice if rustc puts another line's clean-up code in the middle of
    // it.
    assertThat(counts).isIn(List.of("11", "10"), List.of("12", "10"));
  }

  @Test
  void countsStatementsInOptimisedCode() throws IOException {
    Recording recording = record("gcc", "-O2");
    Map<Integer, Long> expected = gcov();
    expected
        .keySet()
        .retainAll(
            Set.of(line("SQUARE"), line("INNER"), line("CALLS"), line("OUTER"), line("LAST")));

    assertThat(hits(recording)).containsAllEntriesOf(expected);
    assertThat(
            recording.query(
                "SELECT DISTINCT function FROM line_hits WHERE %s AND line IN (%d, %d, %d) ORDER BY 1"
                    .formatted(HERE, line("SQUARE"), line("INNER"), line("OUTER"))))
        .containsExactly("accumulate", "loops", "square");
  }

  @ParameterizedTest
  @CsvSource({"gcc, -O0", "gcc, -O2", "clang, -O0", "clang, -O2"})
  void inlinedCallsAreThoseOfTheSource(String compiler, String level) throws IOException {
    Recording recording = record(compiler, level);
    assertThat(
            recording.query(
                "SELECT function, caller, line, count(*), count(end_time) FROM inlined_calls WHERE "
                    + HERE
                    + " AND function <> 'atol' GROUP BY ALL ORDER BY 1"))
        .containsExactly(
            "accumulate,loops,%d,21,21".formatted(line("OUTER")),
            "spin_twice,main,%d,1,1".formatted(line("LONG")),
            "square,accumulate,%d,21,21".formatted(line("INNER")));
    assertThat(
            recording.query(
                "SELECT count(*) FROM inlined_calls i, stack_at(i.time) s, stack_at(i.end_time) e"
                    + " WHERE i.function = 'square' AND s.function = 'square' AND e.function ="
                    + " 'square'"))
        .containsExactly("21");
  }

  @Test
  void segmentsAndThreadsChangeNothing() throws IOException {
    Recording recording = LONG.get();
    assertThat(
            recording.query(
                "SELECT count(*) FROM line_hits WHERE %s AND line = %d GROUP BY tid ORDER BY 1"
                    .formatted(HERE, line("SPIN"))))
        .containsExactly("" + (ROUNDS + 1), "" + 2 * (ROUNDS + 1));
    assertThat(
            recording.query(
                "SELECT count(*) FROM inlined_calls i JOIN calls c ON c.time > i.time AND"
                    + " c.end_time < i.end_time AND c.tid = i.tid WHERE i.function = 'spin_twice'"
                    + " AND c.function = 'spin'"))
        .containsExactly("2");
    assertThat(
            recording.query(
                "SELECT c.instructions = count(*), any_value(c.module) FROM calls c JOIN executions"
                    + " e ON e.tid = c.tid AND e.time BETWEEN c.time AND coalesce(c.end_time,"
                    + " 1e18::BIGINT) WHERE c.function IN ('main', 'worker', 'loops', 'leave',"
                    + " 'exit') GROUP BY c.time, c.instructions ORDER BY c.time"))
        .containsExactly("true,lines", "true,lines", "true,lines", "true,lines", "true,libc.so.6");
  }

  @Test
  void oneLineReadsOnlyTheSegmentThatHasIt() throws IOException, SQLException {
    Program program = Program.open(LONG.get().trace(), Progress.NONE);
    program.recording().index();
    assertThat(program.trace().segments()).hasSizeGreaterThan(4);
    try (Database database = Catalog.open(program)) {
      long before = program.trace().segmentsRead();
      assertThat(
              Rows.of(
                  database.connection(),
                  "SELECT function FROM line_hits WHERE %s AND line = %d"
                      .formatted(HERE, line("LAST"))))
          .containsExactly("main");
      assertThat(program.trace().segmentsRead() - before).isEqualTo(1);
      assertThatThrownBy(
              () ->
                  Rows.of(
                      database.connection(), "FROM executions WHERE file = source_file('line.c')"))
          .hasMessageContaining("did you mean " + SOURCE.normalize());
    }
  }

  @Test
  void theGuidesRecipesGiveRows() throws IOException {
    Recording recording = record("gcc", "-O0");
    String page =
        Files.readString(Copal.ROOT.resolve("docs/guide/lines-and-calls.md"))
            .replace("parser.c", "lines.c");
    List<String> recipes =
        Pattern.compile("(?m)^SELECT [^;]*")
            .matcher(page)
            .results()
            .map(MatchResult::group)
            .toList();
    assertThat(recipes)
        .hasSizeGreaterThan(5)
        .allSatisfy(recipe -> assertThat(recording.query(recipe)).isNotEmpty());
  }

  @Test
  void exportsToParquet() {
    Recording recording = record("gcc", "-O1");
    Path out = Scratch.directory("export").resolve("out");
    Copal.run("export", recording.trace(), out, "--views", "line_hits,inlined_calls,calls")
        .succeeded();
    for (String view : List.of("line_hits", "inlined_calls", "calls")) {
      String digest = "SELECT count(*), sum(hash(t)) FROM %s t";
      assertThat(recording.query(digest.formatted("'" + out.resolve(view) + "/*.parquet'")))
          .isEqualTo(recording.query(digest.formatted(view)));
    }
  }

  private static Recording record(String compiler, String level) {
    Path program = Scratch.directory("lines").resolve("lines");
    Outcome.of(
            List.of(
                Tools.require(compiler),
                level,
                "-g",
                "-pthread",
                "-o",
                program.toString(),
                SOURCE.toString()))
        .succeeded();
    return Recording.of(program);
  }

  private static Map<Integer, Long> hits(Recording recording) {
    return recording
        .query("SELECT line, count(*) FROM line_hits WHERE " + HERE + " GROUP BY line")
        .stream()
        .map(row -> row.split(",", -1))
        .collect(Collectors.toMap(row -> Integer.valueOf(row[0]), row -> Long.valueOf(row[1])));
  }

  /** The lines that ran. */
  private static Map<Integer, Long> gcov() {
    Path program = Guests.compile(SOURCE, "-O0", "--coverage");
    Outcome.of(List.of(program.toString())).succeeded();
    String report =
        Outcome.of(List.of(Tools.require("gcov"), "--stdout", program + ".gcda")).succeeded();
    return Pattern.compile("(?m)^ *(\\d+)\\*?: *(\\d+):")
        .matcher(report)
        .results()
        .collect(
            Collectors.toMap(
                row -> Integer.valueOf(row.group(2)),
                row -> Long.valueOf(row.group(1)),
                Long::sum,
                TreeMap::new));
  }

  private static int line(String mark) throws IOException {
    List<String> lines = Files.readAllLines(SOURCE);
    return 1
        + IntStream.range(0, lines.size())
            .filter(i -> lines.get(i).endsWith("// " + mark))
            .findFirst()
            .orElseThrow();
  }
}
