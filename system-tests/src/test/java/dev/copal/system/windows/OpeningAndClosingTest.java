package dev.copal.system.windows;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.trace.store.Trace;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What opens and closes a window, and that the program does not notice. */
@Tag("slow")
class OpeningAndClosingTest {
  @Test
  void threadsWaitThroughBothEnds() throws SQLException {
    Path server = Guests.executable("windows/server.c");
    try (Part part = Part.record("--from opens --until closes", server, "untraced")) {
      assertThat(part.outcome().status()).as(part.outcome().err()).isEqualTo(3);
      assertThat(part.rows("SELECT count(*), count(end_time) FROM threads"))
          .containsExactly("14 7");
      assertThat(
              part.rows(
                  "SELECT name, result FROM syscalls WHERE time IS NULL AND end_time IS NOT NULL"
                      + " ORDER BY ALL"))
          .containsExactly("epoll_wait 1", "poll 1", "read 5", "read 5", "rt_sigsuspend -4");
      assertThat(
              part.rows(
                  """
                  SELECT count(*) FROM threads t, stack_at(1, tid := t.tid) s
                  WHERE s.function IN ('wait_for_it', '<signal handler called>')
                  GROUP BY s.function ORDER BY s.function
                  """))
          .containsExactly("2", "12");

      Path export = part.directory().resolveSibling("export");
      Copal.run("export", part.directory(), export, "--views", "syscalls").succeeded();
      assertThat(part.rows("FROM '" + export + "/syscalls/*.parquet' ORDER BY ALL"))
          .as("an export has the calls that were under way too")
          .isEqualTo(part.rows("FROM syscalls ORDER BY ALL"));
    }
  }

  /** The parent is in the kernel all the while, and cannot be stopped there. */
  @Test
  void aWindowOpensInTheChildOfAVfork() throws SQLException {
    Path server = Guests.executable("windows/server.c");
    try (Part part = Part.record("--from execve --keep-last 400k", server)) {
      assertThat(part.outcome().status()).as(part.outcome().err()).isEqualTo(3);
      assertThat(part.rows("SELECT exit_code FROM processes LIMIT 1")).containsExactly("3");
    }
  }

  @Test
  void callsAreCountedThroughScriptsLibrariesAndChildren() throws SQLException {
    Path host = Guests.executable("windows/host.c");
    Path plugin = Guests.executable("windows/plugin.cpp");
    try (Part part =
        Part.record(
            "--from store::Table<long>::insert:150",
            "sh",
            "-c",
            "\"$0\" \"$1\"; exit 9",
            host,
            plugin)) {
      assertThat(part.outcome().status()).as(part.outcome().err()).isEqualTo(9);
      assertThat(part.rows("SELECT function, arg0, caller FROM calls WHERE time = 1"))
          .containsExactly("store::Table<long>::insert 150 serve");
      assertThat(part.rows("SELECT argv[1], exit_code FROM processes"))
          .containsExactly("sh 9", host + " 0", host + " 0");
    }
  }

  @Test
  void neitherLoopsNorSignalsUpsetTheCount() throws SQLException {
    for (String call : List.of("looping:5000000", "cramped:2000")) {
      String[] words = call.split(":", -1);
      String options = "--from " + call + " --until " + words[0];
      try (Part part =
          Part.record(
              options,
              Guests.executable("windows/cheap.c"),
              words[0],
              Integer.parseInt(words[1]) + 9,
              1)) {
        assertThat(part.outcome().status()).isZero();
        assertThat(
                part.rows(
                    "SELECT arg0 FROM calls WHERE caller = 'work' AND function = '"
                        + words[0]
                        + "'"))
            .containsExactly(words[1]);
      }
    }
  }

  /** Each of the other threads may be in a call that it has not tallied yet. */
  @Test
  void threadsShareTheCount() throws SQLException {
    String options = "--from tiny:7000000 --max-instructions 100";
    try (Part part =
        Part.record(options, Guests.executable("windows/cheap.c"), "calling", 3_000_000, 3)) {
      assertThat(part.outcome().status()).isZero();
      assertThat(
              part.number(
                  "SELECT sum(value_at(address_of('made') + 128 * i, 4, 1)) FROM range(3) r(i)"))
          .isBetween(6_999_997L, 6_999_999L);
    }
  }

  /** The program has no handler, so it would die of the signal. */
  @Test
  void aSignalToCopalOrToTheProgramOpensIt() throws Exception {
    for (boolean toCopal : List.of(true, false)) {
      Path directory = Part.fresh();
      Process copal =
          Part.command(directory, "--from-signal usr1", Guests.executable("windows/host.c"))
              .start();
      try {
        assertThat(copal.inputReader().readLine()).isEqualTo("ready");
        long pid = toCopal ? copal.pid() : copal.children().findAny().orElseThrow().pid();
        Outcome.of(List.of("sh", "-c", "kill -USR1 " + pid)).succeeded();
        while (copal.isAlive() && !Files.exists(directory.resolve("opening.arrows"))) {
          Thread.sleep(10);
        }
        copal.outputWriter().append("x\n").close();
        assertThat(copal.waitFor()).isEqualTo(4);
      } finally {
        copal.destroyForcibly();
      }
      try (Part part = Part.of(directory, new Outcome(4, "", ""))) {
        assertThat(part.rows("SELECT value_at(address_of('state'), 8, 1), count(*) FROM signals"))
            .containsExactly("5 0");
      }
    }
  }

  @Test
  void infoCountsAnUnknownCallThatWasUnderWay() {
    Recording made =
        Recording.with(List.of("--from", "opens"), Guests.executable("windows/unknown_call.c"));
    made.outcome().succeeded();
    assertThat(Copal.run("info", made.trace()).succeeded())
        .containsPattern("1 call of \\S*1000 may have written memory");
  }

  @Test
  void aWindowThatNeverOpensSaysWhy() {
    Map<String, String> reasons =
        Map.of(
            "--from stepp", "no function named 'stepp' has been loaded (did you mean step",
            "--from step:4", "step was called only 3 of 4 times; the program exited with status 7");
    reasons.forEach(
        (options, reason) -> {
          Path directory = Part.fresh();
          Outcome outcome =
              Outcome.of(
                  Part.command(directory, options, Guests.executable("windows/deep.c"), 3), "");
          assertThat(outcome.status()).isEqualTo(125);
          assertThat(outcome.err()).contains("the window never opened", reason).hasLineCount(1);
          assertThat(directory).doesNotExist();
        });
  }

  /** A limit on the size of files fails writes as a full disk does. The libraries alone pass it. */
  @Test
  void theProgramRunsOnWhenTheTraceCannotBeWritten() {
    Path directory = Part.fresh();
    ProcessBuilder record =
        Part.command(directory, "", Guests.executable("windows/deep.c"), 500_000);
    record.command().addAll(0, List.of("sh", "-c", "ulimit -f 1000; exec \"$@\" 2>&1", "sh"));
    Outcome outcome = Outcome.of(record, "");
    assertThat(outcome.status()).isEqualTo(125);
    assertThat(outcome.out())
        .containsSubsequence("cannot write", "runs on", "written before|", "exited with status 7");
    assertThat(Trace.open(directory).manifest().cutShort()).startsWith("cannot write " + directory);
  }

  @Test
  void whyNamesTheOtherProcessesThatRunOn() {
    Recording window = Recording.with(List.of("--until=mix"), Guests.executable("rerun/busy.c"));
    assertThat(Copal.run("why", window.trace()).succeeded())
        .containsPattern("Other processes\\n +copal why \\S+ --pid \\d+ +# \\S+: still running");
  }
}
