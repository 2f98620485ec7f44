package dev.copal.system.traces;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Seccomp;
import dev.copal.trace.store.Trace;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The guest's processes all hold its output open, so the end of that shows that none is left. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@Tag("slow")
class InterruptedRecordingTest {
  private static final int CREATOR_COLUMN = 4;

  private final Path trace = Scratch.directory("interrupted").resolve("trace");
  private Process recorder;
  private BufferedReader output;

  @AfterEach
  void end() {
    recorder.destroyForcibly();
  }

  @Test
  void whileItRunsItCanBeReadButNotReplacedAndSigkillLeavesOnlyTheTrace() throws Exception {
    start("-Dcopal.segmentBytes=1024", List.of());
    awaitSegments(20);
    assertThat(segmentsOfSharedMemory()).isPositive();
    assertThat(Recording.query(trace, "SELECT count(*) > 0 FROM page_effects"))
        .containsExactly("true");
    assertThat(Copal.run("info", trace).succeeded())
        .contains("cut short: it is still being recorded");
    assertThat(Copal.run("record", "--force", "-o", trace, "/bin/true"))
        .isEqualTo(
            new Outcome(
                125, "", "copal: " + trace + " is being recorded, so it is not replaced\n"));

    recorder.toHandle().destroyForcibly();

    assertEnded(128 + 9);
    assertThat(Copal.run("info", trace).succeeded()).contains("cut short: the recorder was killed");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(trace)))
        .isEqualTo("rwx------");
  }

  @Test
  void sigtermEndsAllThatTheFirstProcessLeavesBehind() throws Exception {
    start("", List.of());

    recorder.toHandle().destroy();

    assertEnded(128 + 15);
    assertThat(Trace.open(trace).manifest().cutShort())
        .isEqualTo("the run was interrupted by SIGTERM");
    assertThat(Recording.query(trace, "SELECT count(*) FROM processes WHERE end_time IS NULL"))
        .containsExactly("0");
  }

  /** A terminal sends it to the whole group, and the guest may be dead before copal hears of it. */
  @Test
  void controlCCutsTheRunShort() throws Exception {
    start("", List.of("setsid", "env", "--default-signal=INT"), "alone");

    Outcome.of(List.of("sh", "-c", "kill -INT -" + recorder.pid())).succeeded();

    assertEnded(128 + 2);
    assertThat(Copal.run("info", trace, "--format", "json").succeeded())
        .contains("\"complete\":false", "the run was interrupted by SIGINT", "killed by SIGINT");
  }

  @Test
  void whatCameBeforeAnUnheededSigtermSurvivesTheSigkillAfterIt() throws Exception {
    start("", List.of(), "alone");
    recorder.toHandle().destroy();
    assertThat(output.readLine()).isEqualTo("held out");
    // On a slow machine the signal is not in the first segment.
    for (int segments = 1; Recording.query(trace, "FROM signals").isEmpty(); segments++) {
      awaitSegments(segments);
    }

    recorder.toHandle().destroyForcibly();

    assertEnded(128 + 9);
    assertThat(Recording.query(trace, "SELECT name FROM signals")).containsExactly("SIGTERM");
  }

  @ParameterizedTest
  @ValueSource(strings = {"deadlock", "poll"})
  void whatCameBeforeAHangSurvivesSigkill(String how) throws Exception {
    start(Copal.command("record", "-o", trace, Guests.executable("record/hangs.c"), how));
    assertThat(output.readLine()).isEqualTo("ready");
    do {
      awaitSegments(1);
    } while (Recording.query(trace, "SELECT time FROM syscalls WHERE name = 'write' AND result = 6")
        .isEmpty());

    recorder.toHandle().destroyForcibly();

    assertEnded(128 + 9);
    assertThat(Recording.query(trace, "SELECT trim(text, chr(10)) FROM output"))
        .containsExactly("ready");
  }

  @Test
  void aRecorderThatDiesBeforeItAttachesLeavesNoProcess() throws Exception {
    ProcessBuilder builder = Seccomp.killAtSeize(Copal.command("record", "-o", trace, "true"));
    builder.command().addAll(0, List.of("sh", "-c", "ulimit -c 0; exec \"$@\"", "sh"));
    start(builder);

    assertThat(recorder.waitFor()).isEqualTo(128 + 31);
    assertThat(output.readLine()).isNull();
  }

  /** The guest ends before copal hears of the signal, as it can when the whole group gets that. */
  @Test
  void aHuntKnowsThatARunDiedOfItsInterrupt() throws Exception {
    start(Copal.command("hunt", "-o", trace, "sh", "-c", "echo $$; kill $$"));
    Path guest = Path.of("/proc", output.readLine());
    while (Files.exists(guest)) {
      Thread.sleep(1);
    }

    recorder.toHandle().destroy();

    assertEnded(128 + 15);
    assertThat(Trace.open(trace).manifest().cutShort()).isEqualTo("the hunt was interrupted");
    assertThat(trace.getParent().toFile().list()).containsExactly("trace");
  }

  private void start(String javaOptions, List<String> wrapper, String... arguments)
      throws IOException {
    ProcessBuilder builder =
        Copal.command("record", "-o", trace, Guests.executable("record/restless.c"));
    builder.command().addAll(0, wrapper);
    builder.command().addAll(List.of(arguments));
    Copal.addJavaOption(builder, javaOptions);
    start(builder);
    assertThat(output.readLine()).isEqualTo("ready");
  }

  private void start(ProcessBuilder builder) throws IOException {
    // Java closes a process's own pipes as soon as that ends.
    List<Process> pipeline =
        ProcessBuilder.startPipeline(List.of(builder, new ProcessBuilder("cat")));
    recorder = pipeline.getFirst();
    output = pipeline.getLast().inputReader(UTF_8);
  }

  private void awaitSegments(int count) throws InterruptedException {
    while (Trace.open(trace).segments().size() < count) {
      Thread.sleep(100);
    }
  }

  private void assertEnded(int status) throws IOException, InterruptedException {
    assertThat(recorder.waitFor()).isEqualTo(status);
    assertThat(output.readLine()).isNull();
    while (segmentsOfSharedMemory() > 0) {
      Thread.sleep(100);
    }
    Recording.verify(trace);
  }

  private long segmentsOfSharedMemory() throws IOException {
    return Files.readAllLines(Path.of("/proc/sysvipc/shm")).stream()
        .filter(
            line ->
                line.trim().split(" +", -1)[CREATOR_COLUMN].equals(Long.toString(recorder.pid())))
        .count();
  }
}
