package dev.copal.cli.shell;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.copal.cli.output.OutputFormat;
import dev.copal.cli.output.ResultPrinter;
import dev.copal.sql.duckdb.Chunk;
import dev.copal.sql.duckdb.Column;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.duckdb.PartitionReader;
import dev.copal.sql.duckdb.Scan;
import dev.copal.sql.duckdb.SqlType;
import dev.copal.sql.duckdb.TableFunction;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Types at the shell in a real terminal: a tmux server of the test's own. */
class ShellTest {
  private static final int POLLS = 600;
  private static final long POLL_NANOSECONDS = 50_000_000;

  @TempDir Path directory;

  /** The shell under test, with a table whose scan does not end. */
  public static void main(String[] arguments) throws IOException, SQLException {
    try (Database database = Database.open()) {
      // The first partition is empty and the second never ends, so progress stays at a half.
      Supplier<PartitionReader> slow =
          () ->
              new PartitionReader() {
                private int rowsPerRead;

                @Override
                public void open(int partition) {
                  rowsPerRead = partition;
                }

                @Override
                public int read(Chunk chunk) {
                  LockSupport.parkNanos(1_000_000);
                  chunk.column(0).setLong(0, 1);
                  return rowsPerRead;
                }
              };
      database.register(
          new TableFunction(
              "slow",
              List.of(),
              List.of(new Column("n", SqlType.Simple.BIGINT)),
              1_000_000_000,
              _ -> new Scan(2, slow)));
      Shell.run(
          database.connection(),
          new ResultPrinter(OutputFormat.TABLE, false),
          new Shell.Reference() {
            @Override
            public Collection<String> words() {
              return List.of("memory_writes");
            }

            @Override
            public String help(String topic) {
              return "all about " + topic;
            }
          });
    }
  }

  @Test
  void editsCompletesCancelsAndRemembers() throws Exception {
    assumeTrue(
        "true".equals(System.getenv("CI")) || Files.isExecutable(Path.of("/usr/bin/tmux")),
        "tmux is not installed");
    tmux(
        "new-session",
        "-d",
        "-x",
        "100",
        "-y",
        "100",
        "env",
        "XDG_STATE_HOME=" + directory,
        Path.of(System.getProperty("java.home"), "bin/java").toString(),
        "--enable-native-access=ALL-UNNAMED",
        "-XX:TieredStopAtLevel=1",
        "-cp",
        System.getProperty("java.class.path"),
        ShellTest.class.getName());
    try {
      awaitScreen("copal>$");
      type("SELECT 0x40 + 1 AS pc, 1 != 2 AS b, 'memory_w", "Tab", "' AS word", "Enter");
      awaitScreen("\\.\\.\\.>$");
      type("; ", "Enter");
      awaitScreen("0x41  true  memory_writes\n\\(1 row, \\d+\\.\\d+ s\\)\ncopal>$");
      type("SELECT sum(n) FROM slow(); ", "Enter");
      awaitScreen("\\[#{14,15} +\\]  (49|50)%$");
      type("C-c");
      awaitScreen("\\(cancelled, .*\ncopal>$");
      type("FROM range(1_000_000_000_000); ", "Enter");
      awaitScreen("\\d{4}\n *\\d{4}");
      type("C-c");
      awaitScreen("\\d\n+.*\n*\\(cancelled, .*\ncopal>$");
      type("SELECT error('no' || 'pe'); ", "Enter");
      awaitScreen("error: nope\ncopal>$");
      type(".help calls", "Enter");
      awaitScreen("all about calls\ncopal>$");
      type("Up");
      awaitScreen("all about calls\ncopal> \\.help calls$");
      assertThat(directory.resolve("copal/sql_history")).content().contains("FROM slow()");
    } finally {
      tmux("kill-server");
    }
  }

  private void type(String... keys) throws Exception {
    tmux(Stream.concat(Stream.of("send-keys"), Stream.of(keys)).toArray(String[]::new));
  }

  private void awaitScreen(String expected) throws Exception {
    Pattern pattern = Pattern.compile(expected);
    String screen = "";
    for (int poll = 0; poll < POLLS && !pattern.matcher(screen).find(); poll++) {
      LockSupport.parkNanos(POLL_NANOSECONDS);
      screen = tmux("capture-pane", "-p").stripTrailing();
    }
    assertThat(screen).containsPattern(pattern);
  }

  private String tmux(String... arguments) throws Exception {
    List<String> command =
        new ArrayList<>(
            List.of("tmux", "-f", "/dev/null", "-S", directory.resolve("socket").toString()));
    command.addAll(List.of(arguments));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    process.waitFor();
    return output;
  }
}
