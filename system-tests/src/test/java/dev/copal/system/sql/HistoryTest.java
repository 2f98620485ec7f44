package dev.copal.system.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Guests;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Rows;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code history} of variables that have many copies, against the writes that the guest prints. */
@Execution(ExecutionMode.SAME_THREAD)
class HistoryTest {
  private static List<String> printed;
  private static Connection database;

  @BeforeAll
  static void record() throws SQLException {
    Path source = Guests.RESOURCES.resolve("sql/copies.c");
    Recording recording =
        Recording.with(
            List.of("--aslr"),
            Guests.compile(source),
            Guests.compile(source, "-DOTHER", "-no-pie").toString(),
            Guests.compile(source, "-DLIBRARY", "-shared", "-fPIC").toString());
    printed = recording.outcome().succeeded().lines().toList();
    database = dev.copal.sql.Copal.open(recording.trace());
  }

  @AfterAll
  static void close() throws SQLException {
    database.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"counter", "loaded", "shared", "own", "only_other"})
  void aNameCoversEveryCopyOnce(String name) throws SQLException {
    String columns = name.equals("shared") ? "value - 1, value" : "old_value, new_value";
    assertThat(
            Rows.of(
                database,
                "SELECT tid, address, %s FROM history('%s') WHERE function = 'bump'"
                    .formatted(columns, name)))
        .isNotEmpty()
        .isEqualTo(writesTo(name));
  }

  @Test
  void aLibrarysStaticOfTheSameNameIsAnotherVariable() throws SQLException {
    assertThat(history("'counter'")).isEqualTo(writesTo("counter"));
    assertThat(
            history(
                "'counter', pid := "
                    + one("SELECT max(pid) FROM processes WHERE executable LIKE '%/true'")))
        .anyMatch(write -> write.endsWith(" 0 -1"));
  }

  @Test
  void aProcessHasWhatItInheritedAndEachOfItsPrograms() throws SQLException {
    List<String> all = writesTo("counter");
    assertThat(history("'counter', pid := " + tidOf(all.get(1)))).isEqualTo(all.subList(0, 3));
    // The child of vfork writes to its parent's copy.
    assertThat(history("'counter', pid := " + tidOf(all.get(0))))
        .containsExactly(all.get(0), all.get(3), all.get(5));
    assertThat(history("'counter', pid := " + tidOf(all.get(3))))
        .containsExactly(all.get(0), all.get(3), all.get(4));
  }

  @Test
  void aThreadHasOnlyItsOwnCopy() throws SQLException {
    String write = writesTo("own").get(4);
    assertThat(history("'own', tid := " + tidOf(write))).containsExactly(write);
  }

  @Test
  void aFieldIsFollowedIntoEachLoadOfItsProgram() throws SQLException {
    List<String> all = writesTo("second");
    assertThat(history("address_of('pair') + 8, 8"))
        .containsExactly(all.get(0), all.get(1), all.get(2), all.get(4));
    assertThat(history("address_of('pair') + 8, 8, pid := " + tidOf(all.get(0))))
        .containsExactly(all.get(0), all.get(4));
  }

  @Test
  void otherMemoryIsFollowedIntoForks() throws SQLException {
    List<String> all = writesTo("page");
    assertThat(history(addressOf(all.getFirst()) + ", 8")).hasSize(2).isEqualTo(all);
  }

  @Test
  void anAddressThatOnlyAnotherProgramHasIsFoundThere() throws SQLException {
    List<String> all = writesTo("only_other");
    assertThat(history(addressOf(all.getFirst()) + ", 8")).containsAll(all);
  }

  private static List<String> history(String arguments) throws SQLException {
    return Rows.of(
        database, "SELECT tid, address, old_value, new_value FROM history(" + arguments + ")");
  }

  private static String one(String query) throws SQLException {
    return Rows.of(database, query).getFirst();
  }

  private static List<String> writesTo(String name) {
    return printed.stream()
        .filter(line -> line.startsWith(name + ","))
        .map(line -> line.substring(name.length() + 1).replace(',', ' '))
        .toList();
  }

  private static String tidOf(String write) {
    return write.split(" ", -1)[0];
  }

  private static String addressOf(String write) {
    return write.split(" ", -1)[1];
  }
}
