package dev.copal.system.traces;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.sql.Copal;
import dev.copal.system.support.Recording;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Traces that the first release wrote must open for ever, and say what they said then. */
class FormatOneTest {
  @ParameterizedTest
  @FieldSource("dev.copal.system.traces.Fixtures#NAMES")
  void givesTheSameAnswers(String name) throws IOException, SQLException {
    Fixtures.assertSameAnswers(Fixtures.copy(name), Fixtures.FORMAT_1, name);
  }

  @ParameterizedTest
  @FieldSource("dev.copal.system.traces.Fixtures#NAMES")
  void hasNullForWhatItLacks(String name) throws IOException {
    assertThat(
            Recording.query(
                Fixtures.copy(name),
                """
                SELECT count(wall_time(time)) + count(duration_ns) + (SELECT count(name) FROM threads)
                    + (SELECT count(path) FROM transfers) + (SELECT count(*) FROM sources),
                  count(text) = count(*), (SELECT count(*) FROM printed_lines) = (SELECT count(*) FROM output_lines)
                FROM syscalls
                """))
        .containsExactly("0,true,true");
  }

  @Test
  void aNewStatementEndsTheResultBeforeIt() throws IOException, SQLException {
    try (Connection connection = Copal.open(Fixtures.copy("whole"))) {
      ResultSet first = connection.createStatement().executeQuery("FROM executions");
      assertThat(first.next()).isTrue();
      assertThat(connection.prepareStatement("FROM syscalls").executeQuery().next()).isTrue();
      assertThat(first.isClosed()).isTrue();
    }
  }
}
