package dev.copal.system.commands;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import org.junit.jupiter.api.Test;

/** Which trace a command takes when it is given none. */
class TraceLocationTest {
  private final Path here = Scratch.directory("newest");

  @Test
  void theOneRecordedLastIsTakenAndNamed() throws IOException {
    run("record", "--no-index", "/bin/true").succeeded();
    run("record", "--no-index", "-o", "t\033[2J", "/bin/false");
    run("index", "copal-trace-1").succeeded();
    run("sql", "copal-trace-1", "SELECT count(*) FROM calls").succeeded();
    Files.createDirectory(here.resolve("copal-trace-2"));

    Outcome why = run("why");
    assertThat(why.succeeded()).contains("status 1");
    assertThat(why.err()).isEqualTo("copal: using 't\\x1b[2J', the newest trace here\n");

    run("record", "--no-index", "--force", "-o", "copal-trace-1", "/bin/true").succeeded();
    assertThat(run("info").err()).contains("using copal-trace-1,");
  }

  @Test
  void ofTwoOfOneAgeTheHigherNumberIsTaken() throws IOException {
    for (String name : new String[] {"copal-trace-10", "copal-trace-9"}) {
      run("record", "--no-index", "-o", name, "/bin/true").succeeded();
      Files.setLastModifiedTime(here.resolve(name).resolve("copal-trace"), FileTime.fromMillis(0));
    }
    assertThat(run("info").err()).contains("using copal-trace-10,");
  }

  @Test
  void exportDoesNotTakeATraceForItsOutput() {
    assertThat(run("info"))
        .isEqualTo(new Outcome(1, "", "copal: no trace given, and there is none here\n"));
    run("record", "--no-index", "-o", "t", "/bin/true").succeeded();
    assertThat(run("export", "t"))
        .isEqualTo(
            new Outcome(2, "", "copal: OUT is missing: t is a trace, so say where to export it\n"));
    assertThat(run("export", "out", "--views", "threads").err()).startsWith("copal: using t,");
    assertThat(here.resolve("out/threads")).isNotEmptyDirectory();
  }

  private Outcome run(Object... arguments) {
    return Outcome.of(Copal.command(arguments).directory(here.toFile()), "");
  }
}
