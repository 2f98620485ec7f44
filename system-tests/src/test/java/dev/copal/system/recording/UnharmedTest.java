package dev.copal.system.recording;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import dev.copal.system.support.Container;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.trace.store.Trace;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever becomes of the recording, the program does what it would natively. */
@Tag("slow")
class UnharmedTest {
  @ParameterizedTest
  @CsvSource({
    "iret, cannot record the instruction 'iretq'",
    "far, ret far' at 0x",
    "map, which hold the recorder's memory",
    "reserve, which hold the recorder's memory",
    "code, under a seccomp filter of its own"
  })
  void itRunsOnWhenTheRecordingCannot(String scene, String why) {
    Path guest = Guests.executable("record/unrecordable.c");
    List<String> options = scene.equals("map") ? List.of("--from", "opened") : List.of();
    Outcome natively = Outcome.of(List.of(guest.toString(), scene));

    Recording recording = Recording.with(options, guest, scene);

    assertThat(natively.status()).isEqualTo(4);
    assertThat(recording.outcome().out()).isEqualTo(natively.out());
    assertThat(recording.outcome().status()).isEqualTo(125);
    assertThat(recording.outcome().err())
        .contains(why, "recording has stopped, and the program runs on\n")
        .endsWith("is cut short; the program exited with status 4\n")
        .hasLineCount(2);
    assertThat(Trace.open(recording.trace()).manifest().cutShort()).contains(why);
    assertThat(recording.query("SELECT count(*) FROM calls WHERE function = 'opened'"))
        .containsExactly("1");
    Recording.verify(recording.trace());
  }

  @ParameterizedTest
  @ValueSource(strings = {"--aslr", "--from=fork"})
  void aTreeIsRecordedAroundA32BitProgram(String option) {
    Path narrow = Guests.executable("record/narrow.S");
    assumeThat(Outcome.of(List.of("sh", "-c", narrow + " /bin/true")).status())
        .as("32-bit programs run")
        .isEqualTo(5);
    String script = "(true); " + narrow + " /bin/echo inner; echo status $?";

    Recording recording = Recording.with(List.of(option), Path.of("/bin/sh"), "-c", script);

    String warning = narrow + " runs unrecorded, as it is a 32-bit program";
    assertThat(recording.outcome())
        .isEqualTo(new Outcome(0, "narrow\ninner\nstatus 5\n", "copal: " + warning + "\n"));
    assertThat(recording.query("SELECT trim(text, chr(10)) FROM output ORDER BY time"))
        .containsExactly("inner", "status 5");
    assertThat(
            recording.query(
                "SELECT parse_filename(executable), exit_code FROM processes WHERE executable NOT"
                    + " LIKE '%sh' ORDER BY start_time"))
        .containsExactly("narrow,5", "narrow,", "echo,0");
    assertThat(Copal.run("info", recording.trace()).succeeded()).contains(warning);
    Recording.verify(recording.trace());
  }

  @Test
  void aWindowOpensWhileA32BitProgramRuns() {
    Path narrow = Guests.executable("record/narrow.S");
    assumeThat(Outcome.of(List.of("sh", "-c", narrow + " /bin/true")).status())
        .as("32-bit programs run")
        .isEqualTo(5);
    Path inner = Guests.executable("record/unrecordable.c");

    Recording recording =
        Recording.with(
            List.of("--from", "opened"),
            Path.of("/bin/sh"),
            "-c",
            narrow + " " + inner + " none; exit $?");

    assertThat(recording.outcome().status()).isEqualTo(5);
    assertThat(recording.query("SELECT exit_code FROM processes ORDER BY end_time"))
        .containsExactly("3", "4", "5", "5");
    Recording.verify(recording.trace());
  }

  @Test
  void anUnrecordedProgramHasAllItsCores() {
    List<String> counts = Container.inNamespaces(new ProcessBuilder("nproc")).command();

    Recording recording =
        Recording.of(Path.of(counts.getFirst()), counts.stream().skip(1).toArray(String[]::new));

    assertThat(recording.outcome().err()).contains("nproc runs unrecorded");
    assertThat(recording.outcome().succeeded()).isEqualTo(Outcome.of(counts).succeeded());
  }

  @Test
  void aProgramInAnIpcNamespaceOfItsOwnRunsUnrecorded() {
    List<String> contained =
        Container.inNamespaces(new ProcessBuilder("/bin/echo", "inside")).command();

    Recording recording =
        Recording.of(
            Path.of(contained.getFirst()), contained.stream().skip(1).toArray(String[]::new));

    assertThat(recording.outcome().succeeded()).isEqualTo("inside\n");
    assertThat(recording.outcome().err())
        .contains("echo runs unrecorded, as it is in an IPC namespace of its own");
    Recording.verify(recording.trace());
  }

  @ParameterizedTest
  @ValueSource(strings = {"--from-signal=WINCH", "--from=opened:3"})
  void aWindowDoesNotOpenUnderAFilterThatWasNotSeen(String option) {
    Recording recording =
        Recording.with(List.of(option), Guests.executable("record/sandboxed.c"), "10000", "signal");

    assertThat(recording.outcome().out()).isEqualTo("starting\nround 0\nround 1\nround 2\n");
    assertThat(recording.outcome().err())
        .contains("seccomp filter of its own", "exited with status 0");
    assertThat(recording.trace()).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource({
    "--aslr, 2, 0",
    "--max-instructions=100, 3, 0",
    "--windows=1, 1, 1",
    "--windows=1 --max-instructions=100, 1, 1"
  })
  void theSignalThatOpensTheWindowNeverKills(String options, int windows, int ignored) {
    String script = "kill -USR1 $$; echo one; kill -USR1 $$; /bin/kill -USR1 $$; echo two";

    Outcome outcome =
        Recording.with(
                List.of(("--from-signal USR1 " + options).split(" ")),
                Path.of("/bin/sh"),
                "-c",
                script)
            .outcome();

    assertThat(outcome.succeeded()).isEqualTo("one\ntwo\n");
    assertThat(outcome.err().lines().filter("copal: SIGUSR1 has opened the window"::equals))
        .hasSize(windows);
    assertThat(outcome.err().lines().filter(line -> line.contains("SIGUSR1 came again")))
        .hasSize(ignored);
  }

  @Test
  void sigusr2ToTheRecorderReachesTheProgram() {
    String script = "trap 'echo got it; exit' USR2; kill -USR2 $PPID; while :; do sleep 0.1; done";

    assertThat(Recording.of(Path.of("/bin/sh"), "-c", script).outcome())
        .isEqualTo(new Outcome(0, "got it\n", ""));
  }
}
