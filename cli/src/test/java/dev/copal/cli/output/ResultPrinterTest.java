package dev.copal.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.sql.duckdb.Database;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.StringWriter;
import java.io.Writer;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class ResultPrinterTest {
  private static final String ROWS =
      """
      SELECT * FROM (VALUES (0x401000, 255, 'a,"b"' || chr(27) || chr(10), '\\xAB\\x00'::BLOB, ['x', NULL]),
                            (0xffffffffff600000, NULL, '', ''::BLOB, [])) t(pc, n, text, bytes, argv)\
      """;

  private static Database database;

  @BeforeAll
  static void open() throws SQLException {
    database = Database.open();
  }

  @AfterAll
  static void close() throws SQLException {
    database.close();
  }

  @Test
  void tablesShowAddressesInHexAndEscapeControlCharacters() throws Exception {
    assertThat(print(OutputFormat.TABLE, false, ROWS))
        .isEqualTo(
            """
                            pc     n  text         bytes  argv
            ------------------  ----  -----------  -----  ----------
                      0x401000   255  a,"b"\\x1b\\n  ab00   ["x",null]
            0xffffffffff600000  NULL                      []
            """);
    assertThat(
            print(
                    OutputFormat.TABLE,
                    false,
                    "SELECT min(pc), count(pc), 16 AS end_address, 16 AS pages FROM range(16, 32)"
                        + " t(pc)")
                .lines()
                .toList()
                .getLast()
                .strip()
                .split(" +"))
        .containsExactly("0x10", "16", "0x10", "16");
  }

  @Test
  void csvQuotesAndTellsNullFromEmpty() throws Exception {
    assertThat(print(OutputFormat.CSV, false, ROWS))
        .isEqualTo(
            """
            pc,n,text,bytes,argv
            4198400,255,"a,""b""\033
            ",ab00,"[""x"",null]"
            -10485760,,"","",[]
            """);
    assertThat(print(OutputFormat.CSV, true, "CREATE TABLE t AS SELECT 255 AS n, 0.5 AS f; FROM t"))
        .isEqualTo("n,f\n0xff,0.5\n");
  }

  @Test
  void jsonIsAnArrayOfObjects() throws Exception {
    assertThat(print(OutputFormat.JSON, false, ROWS))
        .isEqualTo(
            """
            [{"pc":4198400,"n":255,"text":"a,\\"b\\"\\u001b\\n","bytes":"ab00","argv":["x",null]},
             {"pc":-10485760,"n":null,"text":"","bytes":"","argv":[]}]
            """);
    assertThat(
            print(
                OutputFormat.JSON,
                true,
                "SELECT 16 AS a, 'nan'::DOUBLE AS a, {b: [1e10]} AS a_1, (true, 'x') AS t"))
        .isEqualTo(
            "[{\"a\":\"0x10\",\"a_2\":\"NaN\",\"a_1\":{\"b\":[10000000000.0]},\"t\":{\"element1\":true,\"element2\":\"x\"}}]\n");
    assertThat(print(OutputFormat.JSON, false, "FROM range(0)")).isEqualTo("[]\n");
  }

  @Test
  void everyFormatWritesBeforeAnEndlessResultEnds() throws IOException {
    for (OutputFormat format : OutputFormat.values()) {
      Writer closed = new BufferedWriter(new StringWriter());
      closed.close();
      assertThatThrownBy(
              () ->
                  new ResultPrinter(format, false)
                      .run(
                          database.connection(),
                          "FROM range(1_000_000_000_000)",
                          new BufferedWriter(closed)))
          .hasMessage("Stream closed");
    }
  }

  /** Prints without end, as a command would. */
  public static void main(String[] arguments) throws IOException, SQLException {
    try (Database endless = Database.open()) {
      new ResultPrinter(OutputFormat.CSV, false)
          .run(endless.connection(), "FROM range(1_000_000_000_000)", StandardOutput.open());
    } catch (ClosedPipeException expected) {
      System.err.print("closed");
    }
  }

  @Test
  void aClosedPipeIsToldFromOtherFailures() throws Exception {

    Process process =
        new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path"),
                getClass().getName())
            .start();
    try (var output = process.inputReader(UTF_8)) {
      assertThat(output.readLine()).isEqualTo("range");
    }
    assertThat(process.getErrorStream()).hasContent("closed");
  }

  private static String print(OutputFormat format, boolean hex, String script)
      throws IOException, SQLException {
    StringWriter out = new StringWriter();
    new ResultPrinter(format, hex).run(database.connection(), script, out);
    return out.toString();
  }
}
