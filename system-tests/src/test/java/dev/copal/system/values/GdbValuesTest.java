package dev.copal.system.values;

import static java.util.stream.Collectors.partitioningBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.sql.Copal;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Tools;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Compares every number that a live gdb reaches through its pretty-printers, at random stops, with
 * {@code eval_int}. A member that was never set may hold a piece of an address, or what the lazy
 * binder left in its aligned area. So gdb runs with the stack in four places, one for each
 * alignment.
 */
@Tag("slow")
class GdbValuesTest {
  private static final int STOPS = 400;

  @ParameterizedTest
  @ValueSource(strings = {"g++ -O0", "g++ -O2", "clang++ -O1 -fstandalone-debug"})
  void valuesAreThoseThatGdbShows(String command) throws Exception {
    Path program = Builds.compile("regex.cc", command + " -std=c++17 -g -no-pie");
    Path trace = Recording.of(program).trace();
    try (Connection connection = Copal.open(trace)) {
      List<String> stops =
          EvalTest.column(
              connection,
              """
              SELECT concat_ws(',', time, pc, earlier) FROM (
                SELECT time, pc, row_number() OVER (PARTITION BY pc ORDER BY time) - 1 AS earlier
                FROM executions WHERE module = 'program' AND line IS NOT NULL)
              WHERE earlier < 5 QUALIFY row_number() OVER (PARTITION BY pc ORDER BY hash(earlier, pc)) = 1
              ORDER BY hash(pc + %d) LIMIT %d
              """
                  .formatted(Long.getLong("oracle.seed", 1), STOPS));
      Set<String> elsewhere = new HashSet<>(leavesOf(program, stops, 0x11110));
      elsewhere.retainAll(Set.copyOf(leavesOf(program, stops, 0x11120)));
      elsewhere.retainAll(Set.copyOf(leavesOf(program, stops, 0x11130)));
      List<String[]> all =
          leavesOf(program, stops, 0).stream()
              .filter(elsewhere::contains)
              .map(line -> line.split("\t", -1))
              .toList();

      // What a container holds before it is constructed depends on the CPU, and so does their
      // number.
      Map<Boolean, List<String[]>> byState =
          all.stream().collect(partitioningBy(leaf -> hasNoPossibleSize(leaf, all)));
      for (String[] leaf : byState.get(true)) {
        assertThat(verdict(connection, leaf)).as(leaf[3]).isEqualTo("<corrupt>");
      }
      List<String[]> leaves = byState.get(false);
      Map<String, List<String>> kinds = new TreeMap<>();
      for (String[] leaf : leaves) {
        kinds
            .computeIfAbsent(verdict(connection, leaf), _ -> new ArrayList<>())
            .add(
                String.join(
                    " ",
                    leaf[1],
                    leaf[2].substring(Math.max(0, leaf[2].length() - 40)),
                    leaf[3],
                    leaf[4]));
      }
      kinds.forEach(
          (kind, found) ->
              System.out.printf(
                  "%s: %s: %d, such as %s%n",
                  command, kind, found.size(), found.subList(0, Math.min(4, found.size()))));
      assertThat(leaves).hasSizeGreaterThan(100);
      // gdb also prints a container that is not constructed, and a parameter that only its caller
      // describes.
      assertThat(kinds.keySet()).isSubsetOf("agrees", "<corrupt>", "<optimized out>");
      assertThat(kinds.get("agrees")).hasSizeGreaterThan(leaves.size() * 97 / 100);
    }
  }

  /** Whether gdb gives the container of a leaf more elements than memory has room for. */
  private static boolean hasNoPossibleSize(String[] leaf, List<String[]> all) {
    String size = leaf[3].replaceFirst("\\[\\d+]$", ".size()");
    return size.endsWith(".size()")
        && all.stream()
            .anyMatch(
                other ->
                    other[1].equals(leaf[1]) && other[3].equals(size) && other[4].length() > 12);
  }

  private static List<String> leavesOf(Path program, List<String> stops, int stackShift) {
    var gdb =
        new ProcessBuilder(
            Tools.require("gdb"),
            "-batch",
            "-nx",
            "-x",
            Builds.SOURCES.resolve("leaves.py").toString(),
            "-ex",
            "run",
            program.toString());
    gdb.environment()
        .putAll(Map.of("STOPS", String.join(" ", stops), "PADDING", "x".repeat(stackShift)));
    return Outcome.of(gdb, "").out().lines().filter(line -> line.startsWith("leaf\t")).toList();
  }

  private static String verdict(Connection connection, String[] leaf) throws SQLException {
    String at = "eval_int(?, " + leaf[1] + ")";
    try {
      String ours = EvalTest.column(connection, "SELECT " + at, leaf[3]).getFirst();
      if (ours == null) {
        return EvalTest.column(connection, "SELECT eval(?, " + leaf[1] + ")", leaf[3]).getFirst();
      } else if (ours.equals(leaf[4])) {
        return "agrees";
      }
    } catch (SQLException e) {
      return "an error";
    }
    return "differs";
  }
}
