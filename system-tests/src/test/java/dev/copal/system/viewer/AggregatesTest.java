package dev.copal.system.viewer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.program.Program;
import dev.copal.sql.catalog.Catalog;
import dev.copal.sql.duckdb.Database;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timeline;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The views that the timeline and the lists draw from, against plain scans of the effects. */
class AggregatesTest {
  private static Program program;
  private static Database database;

  @BeforeAll
  static void open() throws IOException, SQLException {
    program = Traces.open(Traces.jobs());
    database = Catalog.open(program);
    database.execute(
        """
        CREATE TABLE ran AS SELECT time, pid, tid, pc FROM executions;
        CREATE TABLE all_slices AS FROM slices();
        CREATE TABLE spans AS SELECT *, last_time - time + 1 AS ticks FROM (
          SELECT time, coalesce(c.end_time, t.end_time) AS last_time, c.pid, tid, depth, function, pc
          FROM calls c JOIN threads t USING (tid))
        """);
    assertThat(column("SELECT count(*) > 8 FROM all_slices")).containsExactly("true");
  }

  @AfterAll
  static void close() throws SQLException {
    database.close();
  }

  private static List<String> column(String sql) throws SQLException {
    List<String> values = new ArrayList<>();
    try (Statement statement = database.connection().createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      while (rows.next()) {
        values.add(rows.getString(1));
      }
    }
    return values;
  }

  private static void assertSame(String ours, String oracle) throws SQLException {
    assertThat(column(ours)).as(ours).isNotEmpty().isEqualTo(column(oracle));
  }

  @Test
  void spansAreTheCallsUnderAnyFilter() throws SQLException {
    long middle = program.recording().trace().endTime() * 3 / 4;
    String row = "SELECT concat_ws(' ', time, last_time, ticks, pid, tid, depth, function, pc)";
    for (String filter :
        List.of(
            "true",
            "ticks >= 100",
            "ticks >= 2048",
            "ticks > 30000",
            "ticks < 12",
            "time <= %d AND last_time >= %<d".formatted(middle),
            "time <= %d AND last_time >= %d AND ticks > 5".formatted(middle + 30_000, middle))) {
      assertSame(
          row + " FROM call_spans WHERE " + filter,
          row + " FROM spans WHERE " + filter + " ORDER BY time");
    }
  }

  @Test
  void longSpansAndSegmentsDecodeNothing() throws SQLException {
    Program unread = Traces.open(program.trace().directory());
    try (Database fresh = Catalog.open(unread)) {
      String longest = column("SELECT max(last_time - first_time + 1) FROM all_slices").getFirst();
      long before = unread.trace().segmentsRead();
      fresh.execute("CREATE TABLE a AS FROM call_spans WHERE ticks > " + longest);
      fresh.execute("CREATE TABLE b AS FROM slices(function := 'add')");
      assertThat(unread.trace().segmentsRead()).isEqualTo(before);
    }
  }

  @Test
  void slicesAreThoseThatHaveTheRows() throws SQLException {
    String having = "SELECT DISTINCT first_time FROM all_slices, (%s)";
    String inside = " WHERE time BETWEEN first_time AND last_time ORDER BY 1";
    assertSame(
        "SELECT first_time FROM slices(pc := address_of('add'))",
        having.formatted("FROM ran WHERE pc = address_of('add')") + inside);
    assertSame(
        "SELECT first_time FROM slices(function := 'advance')",
        having.formatted("SELECT time FROM spans WHERE function = 'advance'") + inside);
    assertSame(
        "SELECT first_time FROM slices(address := address_of('total') - 2, size := 3)",
        having.formatted("FROM history(address_of('total') - 2, 3)") + inside);
  }

  @Test
  void turnsCoverEveryTickButTheSwitchesAndNameItsThread() throws SQLException {
    long switches = 0;
    for (SegmentInfo info : program.recording().trace().segments()) {
      Timeline line = program.recording().segment(info.number()).timeline();
      for (int i = 0; i < line.eventCount(); i++) {
        if (line.event(i) instanceof Event.KernelStep step
            && step.changes().contains(new Change.SwitchedOut())) {
          switches++;
        }
      }
    }
    assertSame(
        "SELECT sum(last_time - first_time + 1) + " + switches + " FROM turns",
        "SELECT max(end_time) - min(start_time) + 1 FROM threads");
    assertSame(
        "SELECT count(*) FROM ran r JOIN turns t USING (pid, tid)"
            + " WHERE time BETWEEN first_time AND last_time",
        "SELECT count(*) FROM ran");
  }

  @Test
  void aLocalsRegisterHeldItsValue() throws SQLException {
    database.execute(
        """
        CREATE TABLE held AS SELECT r.time, d, l.*, register_at(register, register_time) AS bits
        FROM (FROM ran WHERE time BETWEEN (SELECT time FROM spans WHERE function = 'scale')
            AND (SELECT last_time FROM spans WHERE function = 'scale')) r,
          range(2) depths(d), locals_at(r.time, depth := d) l
        WHERE register IS NOT NULL
        """);
    assertSame(
        """
        SELECT CASE type WHEN 'double' THEN as_double(bits)
          WHEN 'float' THEN (bits & 4294967295)::UINTEGER::BIT::FLOAT ELSE signed(bits, size) END
        FROM held ORDER BY time, d, name
        """,
        "SELECT value::DOUBLE FROM held ORDER BY time, d, name");
    assertThat(column("SELECT DISTINCT concat_ws(' ', name, d, register_time < time) FROM held"))
        .contains("step 0 false", "step 1 true", "value 0 false", "unused 0 true");
  }

  @Test
  void anOriginWithinSomeSegmentsIsTheStartOfTheWholeAndSaysWhereItStops() throws SQLException {
    String crash = column("SELECT max(time) FROM signals").getFirst();
    int cut = 0;
    for (String register : List.of("rax", "rdi", "rbx", "r12", "r15", "xmm15")) {
      String steps =
          "SELECT concat_ws(' ', time, kind, register, address, note) FROM register_origin('%s', %s"
              .formatted(register, crash);
      List<String> whole = column(steps + ")");
      assertSame(steps + ", most_slices := 1000)", steps + ")");
      List<String> start = new ArrayList<>(column(steps + ", most_slices := 1)"));
      if (!start.equals(whole)) {
        assertThat(start.removeLast())
            .contains(" unknown ", "stopped after reading 1 of the slices");
        assertThat(start).isEqualTo(whole.subList(0, start.size()));
        cut++;
      }
    }
    assertThat(cut).isPositive();
    assertThat(
            column(
                "SELECT note FROM register_origin('r15', %s, most_writes := 1)".formatted(crash)))
        .hasSize(2)
        .last(InstanceOfAssertFactories.STRING)
        .startsWith("stopped after 1 writes");
  }

  @Test
  void aListingHasWhatRanAndStopsAtUnmappedMemory() throws SQLException {
    String size = column("SELECT size FROM symbols WHERE name = 'cancel'").getFirst();
    String time = column("SELECT time FROM spans WHERE function = 'main'").getFirst();
    String row = "SELECT concat(pc, instruction, bytes, module, function, file, line) FROM ";
    assertSame(
        row + "instructions_at(address_of('cancel'), %s, %s)".formatted(size, time),
        row + "instructions WHERE function = 'cancel' ORDER BY pc");
    assertThat(column(row + "instructions_at(16, 64, %s)".formatted(time))).isEmpty();
  }
}
