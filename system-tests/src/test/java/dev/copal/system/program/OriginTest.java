package dev.copal.system.program;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Rows;
import dev.copal.system.support.Scratch;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Origins in a guest that knows where it planted each value. */
class OriginTest {
  private static Connection database;

  @BeforeAll
  static void record() throws SQLException {
    Path trace = Scratch.directory("origin").resolve("trace");
    ProcessBuilder command =
        Copal.command("record", "-o", trace, "--", Guests.executable("origin/routes.c"));
    Copal.addJavaOption(command, "-Dcopal.segmentBytes=65536");
    Outcome.of(command, "").succeeded();
    database = dev.copal.sql.Copal.open(trace);
    try (Statement statement = database.createStatement()) {
      statement.execute(
          """
          CREATE TABLE routes AS
            SELECT string_at(arg0, time) AS route, time AS asked, arg1 AS place, arg2 AS length,
              arg3 AS planted
            FROM calls WHERE function = 'arrived';
          CREATE TABLE steps AS FROM routes, origin(place, length, asked)
          """);
    }
  }

  @AfterAll
  static void close() throws SQLException {
    database.close();
  }

  @Test
  void everyByteLeadsToWhereItWasPlanted() throws SQLException {
    List<String> planted =
        rows(
            """
            SELECT route, asked, length FROM routes
            WHERE planted <> 0 AND route NOT IN ('sum', 'mixed') ORDER BY asked
            """);
    assertThat(planted).hasSizeGreaterThan(60);
    assertThat(
            rows(
                """
                SELECT route, asked, sum(size) FROM steps
                WHERE function = 'plant' AND address = planted + first_byte
                  AND route NOT IN ('sum', 'mixed')
                GROUP BY ALL ORDER BY asked
                """))
        .isEqualTo(planted);
    assertThat(
            rows(
                """
                SELECT DISTINCT kind, function FROM steps
                WHERE is_source AND planted <> 0 AND route NOT IN ('sum', 'mixed')
                """))
        .containsExactly("computed plant");
  }

  @Test
  void everyStepHoldsItsValueAndTimeRunsBackwards() throws SQLException {
    assertThat(
            rows(
                """
                SELECT count(*) > 1000, count(*) FILTER (bytes IS DISTINCT FROM
                  CASE WHEN register IS NULL THEN memory_at(address, size, time + 1, pid := pid)
                  ELSE (SELECT r.bytes[register_byte + 1 : register_byte + s.size]
                    FROM registers_at(s.time + 1, tid := s.tid) r WHERE r.register = s.register) END)
                FROM steps s WHERE length <= 600
                """))
        .containsExactly("true 0");
    assertThat(
            rows(
                """
                SELECT route FROM steps
                QUALIFY time > lag(time, 1, asked - 1) OVER (PARTITION BY asked ORDER BY step)
                """))
        .isEmpty();
  }

  @Test
  void theStepsAreThoseOfTheRoute() throws SQLException {
    assertThat(route("stack", "split_part(instruction, ' ', 1)"))
        .startsWith("pop", "push", "xchg", "pop", "push", "mov");
    assertThat(route("binder", "split_part(instruction, ' ', 1)").get(1)).endsWith("xrstor");
    assertThat(route("x87 double", "kind, size")).startsWith("conversion 8", "conversion 10");
    assertThat(route("signal, vector", "note"))
        .contains("restored after a signal handler", "saved while SIGTRAP is handled");
    assertThat(route("pipe", "kind, size, note"))
        .startsWith(
            "pipe 33 read from descriptor 3",
            "pipe 30 writev to descriptor 1",
            "pipe 3 write to descriptor 1");
    assertThat(rows("SELECT count(DISTINCT tid) FROM steps WHERE route = 'thread'"))
        .containsExactly("2");
  }

  @Test
  void sourcesSayWhatTheyAre() throws SQLException {
    assertThat(route("read", "kind, note").getLast()).matches("syscall read .*\\(/dev/zero\\)");
    assertThat(route("argument", "kind, note").getLast()).matches("initial .*exec of .*routes");
    assertThat(route("text", "kind, note").getLast()).matches("file .*routes at offset 0x\\w+");
    assertThat(route("fresh", "kind")).containsExactly("initial");
    assertThat(route("mixed", "kind, first_byte, size, sources"))
        .startsWith("copy 0 8 2", "constant 0 1 2", "copy 1 7 2")
        .endsWith("computed 1 7 2");
    assertThat(rows("SELECT kind, value, note FROM routes, origin(8, 8, asked) LIMIT 1"))
        .containsExactly("unknown null nothing is mapped there");
  }

  @Test
  void inputsLeadFurther() throws SQLException {
    String inputs = "FROM steps s, unnest(s.inputs) AS each(i), ";
    assertThat(
            rows(
                "SELECT i.value, o.kind, o.instruction "
                    + inputs
                    + "register_origin(i.register, s.time, tid := s.tid, size := i.size) o"
                    + " WHERE route = 'sum' AND i.register = 'rax'"))
        .containsExactly("40 constant mov eax, 0x28");
    assertThat(
            rows(
                "SELECT o.function, o.value = i.value "
                    + inputs
                    + "origin(i.address, i.size, s.time) o WHERE route = 'sum' AND o.is_source"))
        .containsExactly("plant true");
  }

  @Test
  void aLongChainCountsItsRepeats() throws SQLException {
    assertThat(
            rows(
                """
                SELECT count(*) < 110, count(*) + sum(skipped) FROM steps
                WHERE route = 'saved often' AND (function <> 'plant' OR skipped > 0)
                """))
        .containsExactly("true 1002");
  }

  @Test
  void aMillionSavesAndRestoresArePassedOver() {
    assertThat(
            Recording.ofGuest("origin/saved.c")
                .query(
                    """
                    SELECT o.kind, o.function FROM calls c, register_origin('rbx', c.time) o
                    WHERE c.function = 'done' AND o.function IS DISTINCT FROM 'leaf' ORDER BY step
                    """))
        .containsExactly("copy,main", "file,");
  }

  @Tag("slow")
  @Test
  void soAreTheyWithoutSymbols() {
    assertThat(
            Recording.of(Guests.compile(Guests.RESOURCES.resolve("origin/saved.c"), "-O2", "-s"))
                .query(
                    """
                    SELECT o.kind, o.value
                    FROM (SELECT max(time) AS time FROM executions WHERE instruction = 'mov ebx, 1') e,
                      register_origin('rbx', e.time) o
                    WHERE o.is_source
                    """))
        .containsExactly("file,4711");
  }

  @Test
  void ripLeadsFromAReturnToItsCall() throws SQLException {
    assertThat(
            rows(
                """
                SELECT o.kind, split_part(o.instruction, ' ', 1)
                FROM calls c, register_origin('rip', c.end_time + 1) o
                WHERE c.function = 'plant' ORDER BY step
                """))
        .containsExactly("copy ret", "constant call");
  }

  @Test
  void aThreadLocalVariableIsAmongTheLocals() throws SQLException {
    assertThat(
            rows(
                """
                SELECT v.value FROM calls c, locals_at(c.time) v
                WHERE c.function = 'in_thread' AND v.name = 'own'
                """))
        .containsExactly("77");
  }

  @Test
  void badArgumentsAreNamed() {
    assertThatThrownBy(() -> rows("FROM origin(8, 0, 5)")).hasMessageContaining("from 1 to");
    assertThatThrownBy(() -> rows("FROM register_origin('rzx', 5)")).hasMessageContaining("'rzx'");
    assertThatThrownBy(() -> rows("FROM register_origin('rax', 5, size := 9)"))
        .hasMessageContaining("rax has only 8 bytes");
  }

  private static List<String> route(String name, String columns) throws SQLException {
    return rows("SELECT " + columns + " FROM steps WHERE route = '" + name + "' ORDER BY step");
  }

  private static List<String> rows(String sql) throws SQLException {
    return Rows.of(database, sql);
  }
}
