package dev.copal.system.rerun;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.base.Progress;
import dev.copal.program.Program;
import dev.copal.rerun.diverge.WhatIf;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code copal what-if}. Each new timeline must pass {@code verify}. */
class WhatIfTest {
  private static Path input;
  private static Recording passing;
  private static Recording crashing;

  private Path made;

  @BeforeAll
  static void record() throws IOException {
    input = Files.writeString(Scratch.directory("input").resolve("input"), "1000");
    Path program = Guests.executable("rerun/what_if.c");
    passing = Recording.of(program, input.toString(), "safely");
    crashing = Recording.of(program, input.toString());
    Files.writeString(input, "changed since");
  }

  @Test
  void withNothingChangedAllIsAsItWas() {
    Outcome outcome = whatIf(passing, "--set", "count = count");

    assertThat(outcome.out()).isEqualTo(passing.outcome().out());
    assertThat(outcome.err()).startsWith("copal: the program exits with status 7\n");
    String path =
        "SELECT tid, md5(string_agg(pc::TEXT, ',' ORDER BY time)) FROM executions GROUP BY tid"
            + " ORDER BY tid";
    assertThat(Recording.query(made, path)).isEqualTo(passing.query(path)).hasSize(2);
  }

  @Test
  void changedValuesMeetTheRecordedFileAndClock() {
    Outcome outcome =
        whatIf(
            passing,
            "--set",
            "count=2*count+1",
            "--set",
            "style.indent=3",
            "--set",
            "style.scale=0.5",
            "--set",
            "style.label=\"half\"");

    String clock =
        passing.outcome().out().lines().findFirst().orElseThrow().replaceFirst(".* at ", "");
    assertThat(outcome.out()).isEqualTo("   half 518 at " + clock + "\nresult 37\n");
    assertThat(outcome.err()).startsWith("copal: the program exits with status 37\n");
  }

  @Test
  void aCrashThatIsAvoidedLetsTheProgramRunOnPastItsRecording() {
    Outcome outcome = whatIf(crashing, "--set", "extra=&spare");

    assertThat(outcome.out()).isEqualTo(crashing.outcome().out() + "result 106\n");
    assertThat(outcome.err()).startsWith("copal: the program exits with status 106\n");
    assertThat(Copal.run("diff", crashing.trace(), made).out()).contains("SIGSEGV", "what_if.c:38");
  }

  @Tag("slow")
  @Test
  void theEndOfALightRecordingIsComparedFromItsStart() {
    Recording light =
        Recording.with(List.of("--light"), Guests.executable("rerun/what_if.c"), input.toString());
    long start = timeIn(new Recording(light.expanded(), light.outcome())) - 1000;
    Recording end =
        new Recording(Recording.expand(light.trace(), start, Long.MAX_VALUE), light.outcome());
    whatIf(end, "--set", "extra=&spare");
    assertThat(Copal.run("diff", end.trace(), made).out())
        .contains("SIGSEGV", "what_if.c:38")
        .doesNotContain("unrelated");
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          count=5 | can go no further .* in total at what_if.c:28: it asks the kernel for unlink\\(".*"\\), and the recording has .*
          count=6 | can go no further .* in total at what_if.c:29: it has reached its limit of instructions
          count=7 | is killed by SIGABRT .* in total at what_if.c:30
          extra=0 | is killed by SIGSEGV .* in total at what_if.c:38
          """)
  void saysWhereAndWhyItEnds(String assignment, String ending) {
    Outcome outcome = whatIf(passing, "--set", assignment, "--max-instructions", "1M");

    assertThat(outcome.err().lines().findFirst().orElseThrow()).matches("copal: .* " + ending);
    assertThat(input).hasContent("changed since");
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          killed   | x=5            |          | got out    | the program exits with status 0
          spinning | x=5            | target=0 |            | killed by SIGSEGV
          printing | x=5            |          | x 5 flag 1 | the program exits with status 0
          exec     | command[40]=33 |          |            | it asks the kernel for execve
          beyond   | x=x            |          |            | killed by SIGBUS
          """)
  void noEffectOfAChangeIsLost(
      String mode, String first, String second, String out, String ending) {
    Recording recorded = Recording.of(Guests.executable("rerun/turns.c"), mode);
    Outcome outcome = whatIf(recorded, "--set", first, "--set", second == null ? first : second);
    assertThat(outcome.out().strip().replace('\n', ' ')).isEqualTo(out == null ? "" : out);
    assertThat(outcome.err()).contains(ending);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          count            | is not of the form EXPRESSION=VALUE
          count==3         | is not of the form EXPRESSION=VALUE
          cont=3           | count
          count+1=3        | cannot be set
          style.indent=100 | does not fit the 4 bits
          style=1          | cannot be set to this int
          """)
  void refusesWhatCannotBeSet(String assignment, String cause) {
    Program program = Program.open(passing.trace(), Progress.NONE);

    assertThatThrownBy(() -> new WhatIf(program, timeIn(passing), 1, List.of(assignment)))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(cause);
  }

  private Outcome whatIf(Recording recording, Object... options) {
    made = Scratch.directory("what-if").resolve("trace");
    List<Object> command =
        new ArrayList<>(
            List.of(
                "what-if",
                recording.trace(),
                "--time",
                timeIn(recording),
                "--depth",
                1,
                "-o",
                made));
    command.addAll(List.of(options));
    Outcome outcome = Copal.run(command.toArray());
    outcome.succeeded();
    Recording.verify(made);
    return outcome;
  }

  private static long timeIn(Recording recording) {
    return Long.parseLong(
        recording.query("SELECT time FROM calls WHERE function = 'chosen'").getFirst());
  }
}
