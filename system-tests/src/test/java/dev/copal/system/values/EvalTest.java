package dev.copal.system.values;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.sql.Copal;
import dev.copal.system.support.Recording;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Expressions and arguments, in each language and build, against the values that the programs'
 * sources give them.
 */
@Tag("slow")
class EvalTest {
  @ParameterizedTest
  @CsvSource({
    "expressions.c, gcc -g -O0",
    "expressions.c, gcc -g -O2",
    "expressions.c, clang -g -O0",
    "expressions.c, gcc -g -O1 -gsplit-dwarf",
    "expressions.c, clang -gdwarf-4 -gsplit-dwarf",
    "expressions.c, clang -gdwarf-4 -O2",
    "number_types.c, gcc -g",
    "containers.cc, g++ -std=c++17 -g -O0",
    "containers.rs, rustc -g",
    "containers.go, go build -gcflags=-N",
    "arrays.f90, gfortran -g"
  })
  void expressionsHaveTheirValues(String source, String command) throws Exception {
    checkExpressions(source, Builds.record(source, command));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "g++ -O2",
        "g++ -gdwarf-4 -fdebug-types-section",
        "clang++ -O0",
        "clang++ -O2",
        "clang++ -O2 -stdlib=libc++",
        "clang++ -O0 -stdlib=libc++"
      })
  void containersOfOtherBuildsDoToo(String command) throws Exception {
    checkExpressions("containers.cc", Builds.record("containers.cc", command + " -std=c++17 -g"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"-c", "-shared -fPIC"})
  void anotherUnitOrLibraryMayDescribeATypeOrHaveAVariable(String flags) throws Exception {
    Path other = Builds.compile("other_unit.cc", "g++ -g -DOTHER " + flags);
    checkExpressions("other_unit.cc", Builds.record("other_unit.cc", "g++ -g", other.toString()));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "g++ -O0",
        "g++ -O2 -fno-ipa-sra -fno-ipa-cp -fno-optimize-sibling-calls",
        "clang++ -O0",
        "clang++ -O2"
      })
  void argumentsAreAsTheyWerePassed(String command) throws Exception {
    Recording recording = Builds.record("arguments.cc", command + " -g");
    List<Builds.Answer> answers = Builds.answersIn("arguments.cc");
    String functions =
        answers.stream()
            .map(answer -> "'" + answer.question() + "'")
            .collect(Collectors.joining(", "));
    try (Connection connection = Copal.open(recording.trace())) {
      assertThat(
              column(
                  connection,
                  "SELECT function || ' ' || arguments FROM calls WHERE function IN ("
                      + functions
                      + ") ORDER BY time"))
          .isEqualTo(
              answers.stream().map(answer -> answer.question() + " " + answer.expected()).toList());
      // The prologue's instructions, and the epilogue's.
      assertThat(
              column(
                  connection,
                  """
                  SELECT DISTINCT eval('f.count * 100 + g * 10 + a', time) FROM executions
                  WHERE function = 'many' AND time < (SELECT min(time) + 12 FROM calls WHERE function = 'many')
                  """))
          .contains("531")
          .isSubsetOf("531", "<optimized out>");
    }
  }

  private static void checkExpressions(String source, Recording recording)
      throws IOException, SQLException {
    List<String> wrong = new ArrayList<>();
    List<Builds.Answer> answers = Builds.answersIn(source);
    try (Connection connection = Copal.open(recording.trace())) {
      for (Builds.Answer answer : answers) {
        String time =
            column(
                    connection,
                    "SELECT time FROM calls WHERE function IN ('stop', 'main.stop') AND line = "
                        + answer.line())
                .getFirst();
        String actual;
        try {
          actual =
              column(connection, "SELECT eval(?, " + time + ", depth := 1)", answer.question())
                  .getFirst();
        } catch (SQLException e) {
          actual = e.getMessage();
        }
        if (!actual.replaceAll("0x\\p{XDigit}{5,}", "0x#").equals(answer.expected())) {
          wrong.add(answer.question() + " is " + actual + ", not " + answer.expected() + "\n");
        }
      }
    }
    assertThat(answers).isNotEmpty();
    assertThat(wrong).isEmpty();
  }

  static List<String> column(Connection connection, String sql, String... parameters)
      throws SQLException {
    try (PreparedStatement query = connection.prepareStatement(sql)) {
      for (int i = 0; i < parameters.length; i++) {
        query.setString(i + 1, parameters[i]);
      }
      List<String> values = new ArrayList<>();
      try (ResultSet rows = query.executeQuery()) {
        while (rows.next()) {
          values.add(rows.getString(1));
        }
      }
      return values;
    }
  }
}
