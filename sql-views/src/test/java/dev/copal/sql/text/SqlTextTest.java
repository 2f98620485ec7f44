package dev.copal.sql.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.sql.duckdb.Database;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SqlTextTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          0x40 | 64
          0X1F+1_000_000 | 1000031
          -0xffff_ffff_ff60_0000 | 10485760
          0x8000000000000000 | -9223372036854775808
          0x00000000000000000001 | 1
          typeof(0x1) | BIGINT
          0x1::VARCHAR | 1
          'it''s 0x1' | it's 0x1
          concat('\\', 0x10) | \\16
          concat(E'\\' 0x1', 0x10) | ' 0x116
          concat($$'0x1$$, $a$ $$0x2 $a$, 0x10) | '0x1 $$0x2 16
          /* ' /* 0xz */ 0xz */ 0x10 -- 0xz | 16
          a0x1 + "0x1" + é0x1 FROM (VALUES (2, 3, 4)) t(a0x1, "0x1", é0x1) | 9
          """)
  void hexLiteralsAreRewrittenOnlyInCode(String expression, String value) throws SQLException {
    assertThat(evaluate("SELECT " + expression)).isEqualTo(value);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          SELECT 0x10000000000000000 | 0x10000000000000000 does not fit in 64 bits
          SELECT 0x4g | '0x4g' is not a number
          SELECT 0x | '0x' is not a number
          SELECT 1 a 'é😀日' | Parser Error: syntax error at or near "'é😀日'"
          SELEC 1 | Parser Error: syntax error at or near "SELEC"
          SELECT tim FROM range(1) t(time) | Binder Error: Referenced column "tim" not found in FROM clause! Candidate bindings: "time"
          """)
  void errorsAreOneLine(String sql, String message) {
    assertThatThrownBy(() -> evaluate(sql))
        .isInstanceOfSatisfying(
            SQLException.class,
            failure -> assertThat(SqlErrors.oneLine(failure)).isEqualTo(message));
  }

  /** Whatever the text, rewriting it changes only literals, and a second pass changes nothing. */
  @Test
  void anyTextIsRewrittenOrRefused() {
    String[] pieces =
        "0x 0X 0 1 f _ g x e E . ' \" \\ $ $a$ -- /* */ ; - é \ud83d \n \0 ffffffffffffffff"
            .split(" ", -1);
    int changed = 0;
    for (int seed = 0; seed < Integer.getInteger("copal.fuzz.rounds", 20_000); seed++) {
      Random random = new Random(seed * 0x9e3779b97f4a7c15L);
      String text =
          random
              .ints(random.nextInt(12), 0, pieces.length + 4)
              .mapToObj(i -> i < pieces.length ? pieces[i] : i % 2 == 0 ? " " : "0x1")
              .collect(Collectors.joining());
      assertThat(String.join("", SqlScript.split(text)).length())
          .isLessThanOrEqualTo(text.length());
      try {
        String rewritten = Numbers.rewriteHexLiterals(text);
        assertThat(Numbers.rewriteHexLiterals(rewritten)).as(text).isEqualTo(rewritten);
        if (!rewritten.equals(text)) {
          changed++;
          assertThat(text).containsIgnoringCase("0x");
        }
      } catch (SQLException refused) {
        assertThat(refused.getMessage()).as(text).containsAnyOf("is not a number", "does not fit");
      }
    }
    assertThat(changed).isGreaterThan(100);
  }

  @Test
  void rowsSpillOnlyIntoAPrivateDirectory() throws IOException, SQLException {
    Path spill = Path.of(evaluate("SELECT current_setting('temp_directory')"));
    assertThat(Files.getPosixFilePermissions(spill.getParent()))
        .isEqualTo(PosixFilePermissions.fromString("rwx------"));
  }

  @Test
  void extensionsAreNeverFetched() throws SQLException {
    assertThat(
            evaluate(
                "SELECT current_setting('autoinstall_known_extensions') OR"
                    + " current_setting('autoload_known_extensions')"))
        .isEqualTo("false");
  }

  @Test
  void aByteOrderMarkIsASpaceAndOnlySemicolonsInCodeSplit() {
    String script =
        "\uFEFF-- it's; first\r\nSELECT ';',\n\"é;\";; /* ; */\r\nSELECT $$;$$\r\n; -- end";
    assertThat(SqlScript.split(script)).containsExactly("SELECT ';',\n\"é;\"", "SELECT $$;$$");
  }

  @Test
  void inputIsCompleteAfterASemicolonInCode() {
    assertThat(List.of("", "SELECT 1; -- done", "-- a")).allMatch(SqlScript::isComplete);
    assertThat(List.of("SELECT 1", "SELECT ';", "SELECT 1 -- ;", "SELECT 1; /* ;"))
        .noneMatch(SqlScript::isComplete);
  }

  private static String evaluate(String sql) throws SQLException {
    try (Database database = Database.open();
        Statement statement = database.connection().createStatement();
        ResultSet result = statement.executeQuery(sql)) {
      assertThat(result.next()).isTrue();
      return result.getString(1);
    }
  }
}
