package dev.copal.system.windows;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import dev.copal.trace.store.Disk;
import dev.copal.trace.store.Trace;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** {@code -Dattach.kills=N} kills copal N times, and {@code -Dattach.seed=N} at other moments. */
@Tag("slow")
class AttachTest {
  private final Path traces = Scratch.directory("attach");

  @Test
  void aLightRecordingOfAWindowExpands() throws Exception {
    try (Service service = new Service()) {
      List<String> before = service.belongings();
      Path light = traces.resolve("light");

      assertThat(service.attach(light, "--light", "--seconds", 0.05).waitFor()).isZero();

      service.assertWell("afterwards");
      assertThat(service.belongings()).isEqualTo(before);
      long end = Trace.open(light).endTime();
      assertThat(Trace.open(light).isLight(0)).isTrue();
      Recording.verify(Recording.expand(light, end - 5_000_000, end));
    }
  }

  @Test
  void recordsAgainAndAgainAndLeavesNothingBehind() throws Exception {
    try (Service service = new Service()) {
      List<String> before = service.belongings();
      Path timed = traces.resolve("timed");
      assertThat(service.attach(timed, "--seconds", 2).waitFor()).isZero();
      assertThat(service.belongings()).isEqualTo(before);
      Recording.verify(timed);
      assertThat(Trace.open(timed).manifest().extent().closed()).isEqualTo("its time limit");
      assertThat(Recording.query(timed, "SELECT count(*) > 0 FROM signals"))
          .containsExactly("true");

      Path interrupted = traces.resolve("interrupted");
      Process copal = service.attach(interrupted);
      service.assertWell("while it is recorded");
      copal.toHandle().destroy();
      assertThat(copal.waitFor()).isZero();
      assertThat(Trace.open(interrupted).manifest().complete()).isTrue();
      Recording.verify(interrupted);

      Path each = traces.resolve("each");
      assertThat(service.attach(each, "--each", "handle", "--windows", 3).waitFor()).isZero();
      for (String name : List.of("each", "each.2", "each.3")) {
        Recording.verify(traces.resolve(name));
        assertThat(
                Recording.query(
                    traces.resolve(name),
                    "SELECT result = 2 * value_at(arg0, 8, time) FROM calls WHERE function ="
                        + " 'handle'"))
            .containsExactly("true");
      }

      Process waiting =
          service.attach(traces.resolve("never"), "--from", "handle:1000M", "--seconds", 1);
      assertThat(waiting.waitFor()).isEqualTo(125);
      assertThat(traces.resolve("never")).doesNotExist();
      assertThat(service.belongings()).isEqualTo(before);
      service.assertWell("at the end");
      assertThat(service.finish()).isZero();
    }
  }

  @Test
  @Timeout(3600)
  void theProcessSurvivesAKillAtAnyMoment() throws Exception {
    Random random = new Random(Long.getLong("attach.seed", 1));
    try (Service service = new Service()) {
      for (int kill = 0; kill < Integer.getInteger("attach.kills", 8); kill++) {
        Path trace = traces.resolve("killed" + kill);
        Process copal =
            kill % 2 == 0
                ? service.seize(trace, "--no-index", "--no-sources")
                : service.seize(trace, "--no-index", "--no-sources", "--each", "handle");
        int millis = random.nextInt(random.nextBoolean() ? 400 : 1500);
        Thread.sleep(millis);
        copal.destroyForcibly().waitFor();
        service.assertWell("after kill %d, at %d ms".formatted(kill, millis));
        Disk.delete(trace);
      }
      assertThat(service.finish()).isZero();
    }
  }

  @Test
  void aSignalIsHeardAsSoonAsItSaysThatItHasAttached() throws Exception {
    try (Service service = new Service()) {
      Path trace = traces.resolve("signalled");
      Process copal = service.attach(trace, "--from-signal", "USR2", "--max-instructions", 1000);
      Outcome.of(List.of("sh", "-c", "kill -USR2 " + copal.pid())).succeeded();
      assertThat(copal.errorReader(StandardCharsets.UTF_8).readLine()).contains("has opened");
      assertThat(copal.errorReader(StandardCharsets.UTF_8).readLine())
          .contains("1,000 instructions");
      copal.toHandle().destroy();
      assertThat(copal.waitFor()).isZero();
      Recording.verify(trace);
    }
  }

  @Test
  void aWindowHasTheMappingsAlthoughThreadsHaveEndedSinceAttaching() throws Exception {
    Path trace = traces.resolve("outlived");
    Process guest = new ProcessBuilder(Guests.executable("windows/outlived.c").toString()).start();
    try {
      assertThat(guest.inputReader().readLine()).isEqualTo("ready");
      Process copal = Copal.command("attach", guest.pid(), "-o", trace, "--each", "later").start();
      assertThat(copal.errorReader().readLine()).contains("attached");
      guest.outputWriter().append('\n').close();
      assertThat(copal.waitFor()).isZero();
      Recording.verify(trace);
    } finally {
      guest.destroyForcibly();
    }
  }

  @Test
  void theDetoursOfAKilledRecorderDoNotHarmTheNext() throws Exception {
    try (Service service = new Service()) {
      for (String never : List.of("--from=handle:1000M", "--from=mix:1000M")) {
        Process copal = service.attach(traces.resolve(never), never);
        service.assertWell("while it waits");
        Thread.sleep(500);
        copal.destroyForcibly().waitFor();
        Path next = traces.resolve("next");
        assertThat(service.attach(next, "--force", "--seconds", 1).waitFor()).isZero();
        Recording.verify(next);
        service.assertWell("after the next recorder");
      }
    }
  }

  @Test
  void aProcessThatCannotBeHadIsLeftAlone() throws Exception {
    assertThat(refusal(999_999_999)).contains("there is no such process");
    try (Service service = new Service()) {
      Process first = service.attach(traces.resolve("first"), "--from-signal", "USR2");
      assertThat(refusal(service.process.pid())).contains("is tracing it already");
      first.toHandle().destroy();
      assertThat(first.waitFor()).isEqualTo(125);
      service.assertWell("after both");
    }
  }

  private String refusal(long pid) {
    Path trace = traces.resolve("refused");
    Outcome outcome = Copal.run("attach", pid, "-o", trace);
    assertThat(outcome.status()).isEqualTo(125);
    assertThat(outcome.err().lines()).hasSize(1);
    assertThat(trace).doesNotExist();
    return outcome.err();
  }
}
