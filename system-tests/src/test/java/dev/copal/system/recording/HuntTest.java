package dev.copal.system.recording;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import dev.copal.trace.store.Trace;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class HuntTest {
  private final Path directory = Scratch.directory("hunt");
  private final Path failing = directory.resolve("failing");

  @Test
  void catchesALostUpdateBetweenTheLoadAndTheStore() {
    Path passing = directory.resolve("passing");
    Outcome outcome = hunt("lost_update", "--keep-passing", passing);

    assertThat(outcome.err()).contains("exited with status 1, with seed ");
    assertThat(directory.toFile().list()).containsExactlyInAnyOrder("failing", "passing");
    String total = "SELECT max(new_value) = 400 FROM history('counter')";
    assertThat(Recording.query(passing, total)).containsExactly("true");
    assertThat(Recording.query(failing, total)).containsExactly("false");
    Recording.verify(failing);
  }

  @Test
  void catchesACheckThenUse() {
    assertThat(hunt("check_then_use").err()).contains("was killed by SIGSEGV");
    assertThat(
            Recording.query(
                failing, "SELECT function, line FROM signals, stack_at(time) WHERE depth = 0"))
        .containsExactly("use,11");
  }

  @Test
  void showsWhereEachThreadOfADeadlockWaits() {
    assertThat(hunt("lock_order", "--timeout", 8).err())
        .contains("timed out", "left_first  lock_order.c:10", "right_first  lock_order.c:19")
        .contains("main  lock_order.c:29")
        .doesNotContain("was running");
    assertThat(Trace.open(failing).manifest().cutShort()).isEqualTo("the run timed out");
  }

  @Test
  void theShortestTimeoutStillGivesATrace() {
    Outcome outcome = Copal.run("hunt", "-o", failing, "--timeout", "0.001", "sleep", "100");

    assertThat(outcome.status()).as(outcome.err()).isZero();
    assertThat(Trace.open(failing).manifest().cutShort()).isEqualTo("the run timed out");
    assertThat(Recording.query(failing, "SELECT count(*) > 0 FROM executions"))
        .containsExactly("true");
  }

  @Test
  void aSeedGivesItsScheduleAgain() {
    Path guest = Guests.executable("flaky/turns.c");
    Outcome hunted = Copal.run("hunt", "-o", failing, "--runs", 6, "--seed", 5, guest);
    List<String> orders = hunted.out().lines().toList();

    assertThat(hunted.status()).isEqualTo(1);
    assertThat(hunted.err()).isEqualTo("copal: tried 6 runs, and none failed\n");
    assertThat(directory).isEmptyDirectory();
    assertThat(new HashSet<>(orders)).hasSizeGreaterThan(2);
    assertThat(Copal.run("record", "-o", failing, "--seed", 10, guest).succeeded().strip())
        .isEqualTo(orders.getLast());
    assertThat(Copal.run("info", failing).succeeded()).containsPattern("chaos seed +10\n");
  }

  @Test
  void givesEachRunTheWholeOfAnInputFile() {
    ProcessBuilder cat = Copal.command("hunt", "-o", failing, "--runs", 2, "cat");
    assertThat(Outcome.of(cat, "again\n").out()).isEqualTo("again\nagain\n");
  }

  @Test
  void aFailingRunSurvivesIfItsPlaceIsTakenMeanwhile() {
    Outcome outcome =
        Copal.run("hunt", "-o", failing, "sh", "-c", "echo mine >\"$0\"; exit 1", failing);

    assertThat(outcome.status()).isEqualTo(125);
    assertThat(failing).hasContent("mine");
    Path kept = Path.of(outcome.err().strip().split("the run's trace is in ", 2)[1]);
    assertThat(Trace.open(kept).manifest().complete()).isTrue();
  }

  private Outcome hunt(String guest, Object... options) {
    List<Object> command = new ArrayList<>(List.of("hunt", "-o", failing, "--runs", 50));
    command.addAll(List.of(options));
    command.addAll(List.of("--seed", 1, Guests.executable("flaky/" + guest + ".c")));
    Outcome outcome = Copal.run(command.toArray());
    assertThat(outcome.status()).as(outcome.err()).isZero();
    return outcome;
  }
}
