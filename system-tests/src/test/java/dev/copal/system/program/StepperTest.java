package dev.copal.system.program;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.Progress;
import dev.copal.program.Program;
import dev.copal.program.navigation.Stepper.Stride;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Recording;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Steps by line in a trace that starts inside a call. */
class StepperTest {
  private static final Recording RECORDING =
      Recording.with(List.of("--from", "opened"), Guests.executable("record/steps.c"));
  private final Program program = Program.open(RECORDING.trace(), Progress.NONE);
  private final int tid = program.recording().processes().all().getFirst().pid();

  @ParameterizedTest
  @CsvSource({
    "8, OVER, false, 9",
    "8, INTO, false, 4",
    "9, OVER, true, 8",
    "4, OUT, false, 8",
    "4, OUT, true, 8"
  })
  void aStepLandsOnTheExpectedLine(int from, Stride stride, boolean backward, int to) {
    long time = program.stepper().step(stride, tid, startOf(from), 0, backward).orElseThrow();
    assertThat(program.calls().stackAt(tid, time).getFirst().place().line()).isEqualTo(to);
  }

  @Test
  void thereIsNoStepOutOfACallThatBeganBeforeTheTrace() {
    assertThat(program.calls().stackAt(tid, startOf(8)).get(1).place().function())
        .isEqualTo("main");
    assertThat(program.stepper().step(Stride.OUT, tid, startOf(8), 1, false)).isEmpty();
  }

  private static long startOf(int line) {
    return Long.parseLong(
        RECORDING
            .query("SELECT min(time) FROM executions WHERE file LIKE '%steps.c' AND line = " + line)
            .getFirst());
  }
}
