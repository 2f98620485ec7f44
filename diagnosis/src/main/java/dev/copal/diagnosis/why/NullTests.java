package dev.copal.diagnosis.why;

import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.Tick;
import dev.copal.program.origin.Input;
import dev.copal.program.origin.OriginStep;
import dev.copal.x86.InstructionKind;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Finds where a program tested for a null pointer that it later used. Such a null was expected, so
 * making it was no error.
 */
final class NullTests {
  private static final int MOST_STEPS = 12;

  /** A test comes right after the value is returned, loaded or stored. */
  private static final int MOST_TICKS = 12;

  private NullTests() {}

  /** The first test by a function other than the one that made the null, if there is one. */
  static @Nullable Tick along(Scene scene, Trail trail, OriginStep source) {
    String maker = scene.ownPlace(source.tick()).function();
    for (OriginStep step : trail.steps().reversed().stream().limit(MOST_STEPS).toList()) {
      for (long time = step.time() + 1;
          time < Math.min(step.time() + MOST_TICKS, trail.time());
          time++) {
        Tick tick = scene.tick(time);
        if (tests(scene, tick, source)
            && scene.libraryCall(tick) == null
            && !Objects.equals(scene.ownPlace(tick).function(), maker)) {
          return tick;
        }
      }
    }
    return null;
  }

  private static boolean tests(Scene scene, Tick tick, OriginStep source) {
    if (tick.byKernel() || !tick.facts().is(InstructionKind.TEST, InstructionKind.COMPARE)) {
      return false;
    }
    List<Input> operands =
        scene.origins.inputsOf(tick).stream().filter(input -> !input.forAddress()).toList();
    return operands.stream()
            .allMatch(input -> input.value() == 0 && input.place().size() == Long.BYTES)
        && operands.stream()
            .anyMatch(
                input -> {
                  OriginStep made = Trail.of(scene, input.place(), tick.time()).source();
                  return made != null && made.time() == source.time();
                });
  }
}
