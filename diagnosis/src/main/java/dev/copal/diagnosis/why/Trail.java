package dev.copal.diagnosis.why;

import dev.copal.diagnosis.scene.Scene;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.Register;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The way of one bad value, as a single line of steps. If its bytes came different ways, it is the
 * way of the byte that was written last.
 *
 * @param time when the value was at the start of the first step
 * @param sources how many ticks its bytes come from
 * @param whole whether the steps are those of all its bytes
 */
record Trail(Place place, long time, List<OriginStep> steps, long sources, boolean whole) {
  static Trail of(Scene scene, Place place, long time) {
    List<OriginStep> steps = scene.origins.of(place, time);
    long sources =
        steps.stream().filter(s -> s.kind().isSource()).map(OriginStep::time).distinct().count();
    int parting = 0;
    while (parting < steps.size() && steps.get(parting).firstByte() == 0) {
      parting++;
    }
    if (sources <= 1 && parting == steps.size()) {
      return new Trail(place, time, steps, sources, true);
    }
    int index =
        steps.stream()
            .filter(step -> step.place().size() < place.size())
            .findFirst()
            .map(OriginStep::firstByte)
            .orElse(0);
    Place one =
        switch (place) {
          case Place.InMemory(int space, long address, _) ->
              new Place.InMemory(space, address + index, 1);
          case Place.InRegister(int tid, Register register, int firstByte, _) ->
              new Place.InRegister(tid, register, firstByte + index, 1);
        };
    return new Trail(place, time, scene.origins.of(one, time), sources, false);
  }

  @Nullable OriginStep source() {
    return steps.isEmpty() ? null : steps.getLast();
  }

  /** Its steps from the first through the given one. */
  Trail upTo(int step) {
    return new Trail(place, time, steps.subList(0, step + 1), sources, whole);
  }
}
