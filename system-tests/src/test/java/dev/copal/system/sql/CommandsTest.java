package dev.copal.system.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code copal sql} and {@code copal info}, through the launcher. */
@ResourceLock(Ledger.CONNECTION)
class CommandsTest {
  @Test
  void sqlComesFromAnArgumentAFileOrStandardInput() throws IOException {
    String query = "SELECT count(*) AS n FROM history('balance')";
    Path file =
        Files.writeString(
            Scratch.directory("sql").resolve("q.sql"),
            "\uFEFF-- one\r\nSELECT 0X1F AS a;\r\n" + query);
    assertThat(Copal.run("sql", Ledger.TRACE, query, "--format", "json", "--hex").succeeded())
        .isEqualToIgnoringWhitespace("[{\"n\":\"0xb\"}]");
    assertThat(Copal.run("sql", Ledger.TRACE, "-f", file, "--format", "csv").succeeded().lines())
        .containsExactly("a", "31", "n", "11");
    assertThat(
            Outcome.of(Copal.command("sql", Ledger.TRACE, "--format", "csv"), query)
                .succeeded()
                .lines())
        .containsExactly("n", "11");
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-16", "UTF-16LE", "ISO-8859-1"})
  void aFileInAnotherEncodingIsRefused(String encoding) throws IOException {
    Path file =
        Files.writeString(
            Scratch.directory("sql").resolve("q.sql"), "SELECT 'é'", Charset.forName(encoding));
    Outcome outcome = Copal.run("sql", Ledger.TRACE, "-f", file);
    assertThat(outcome.status()).isEqualTo(1);
    assertThat(outcome.err()).endsWith("save it as UTF-8\n").hasLineCount(1);
  }

  @Test
  void sqlThatStartsWithACommentIsNoOption() {
    assertThat(
            Copal.run("sql", Ledger.TRACE, "-- a comment\nSELECT 1 AS n", "--format", "csv")
                .succeeded()
                .lines())
        .containsExactly("n", "1");
  }

  @Test
  void withoutADirectoryTheNewestTraceIsUsed() throws IOException {
    Path here = Scratch.directory("latest");
    Files.createSymbolicLink(here.resolve("copal-trace-2"), Ledger.TRACE);
    ProcessBuilder sql = Copal.command("sql", "SELECT count(*) FROM threads", "--format", "csv");
    assertThat(Outcome.of(sql.directory(here.toFile()), "").succeeded()).endsWith("\n3\n");
    assertThat(Outcome.of(Copal.command("info").directory(here.toFile()), "").succeeded())
        .containsPattern("outcome +exited with status 0\n")
        .containsPattern("processes +2\nthreads +3\n")
        .containsPattern("complete +yes\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SELEC 1 | Parser Error
          SELECT tim FROM executions | Binder Error
          """)
  void wrongSqlGivesOneLine(String sql, String start) {
    Outcome outcome = Copal.run("sql", Ledger.TRACE, sql);
    assertThat(outcome.status()).isEqualTo(1);
    assertThat(outcome.out()).isEmpty();
    assertThat(outcome.err()).startsWith("copal: " + start).hasLineCount(1);
  }

  @Test
  void damageFoundInsideAQueryGivesItsOneLine() throws IOException {
    Path trace = Scratch.directory("damaged").resolve("trace");
    Outcome.of(List.of("cp", "-r", Ledger.TRACE.toString(), trace.toString())).succeeded();
    Path segment = trace.resolve("segments/00000003.arrows");
    Files.write(segment, Arrays.copyOf(Files.readAllBytes(segment), 1000));
    Outcome outcome = Copal.run("sql", trace, "SELECT count(*) FROM memory_reads");
    assertThat(outcome.status()).isEqualTo(1);
    assertThat(outcome.err()).startsWith("copal: " + segment + " is damaged: ").hasLineCount(1);
  }

  @Test
  void theApiRefusesWhatIsNoTrace() {
    assertThatThrownBy(() -> dev.copal.sql.Copal.open(Scratch.directory("empty")).close())
        .isInstanceOf(SQLException.class)
        .hasMessageEndingWith("is not a copal trace");
  }

  @Test
  void infoEscapesTheGuestsTextAndCountsWhatTheViewsHave() {
    Recording killed = Recording.of(Path.of("/bin/sh"), "-c", "kill -TERM $$", "\033[2J");
    assertThat(Copal.run("info", killed.trace()).succeeded())
        .contains("/bin/sh -c 'kill -TERM $$' '\\x1b[2J'", "killed by SIGTERM")
        .containsPattern("index +none\n");
    assertThat(Copal.run("info", killed.trace(), "--format", "json").succeeded())
        .contains("\"\\u001b[2J\"", "\"signal\":15,", "\"complete\":true,", "\"format_version\":2,")
        .contains(
            "\"instructions\":" + killed.query("SELECT count(*) FROM executions").getFirst() + ",");
  }
}
