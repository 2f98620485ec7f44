package dev.copal.diagnosis.diff;

import dev.copal.program.origin.Input;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.Register;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A value to follow back: what a place held just before a tick. */
record Lead(Place place, long time) {
  /** Bounds the time that one question takes in a long chain of copies. */
  private static final int MOST_WRITES = 200;

  static Lead inRegister(int tid, int slot, int size, long time) {
    return new Lead(new Place.InRegister(tid, Register.at(slot), 0, size), time);
  }

  /** The steps of the lowest byte that has any, the latest first. */
  List<OriginStep> steps(Run run) {
    List<OriginStep> all = run.origins.of(place, time, MOST_WRITES);
    int lowest = all.stream().mapToInt(OriginStep::firstByte).min().orElse(0);
    return all.stream().filter(step -> step.firstByte() == lowest).toList();
  }

  /** The instruction that made a value: that which computed it, or looked it up in a table. */
  static @Nullable OriginStep maker(List<OriginStep> steps) {
    if (steps.isEmpty()) {
      return null;
    }
    OriginStep source = steps.getLast();
    OriginStep maker =
        switch (source.kind()) {
          case COMPUTED -> source;
          case FILE -> steps.size() > 1 ? steps.get(steps.size() - 2) : null;
          default -> null;
        };
    return maker == null || maker.tick().byKernel() ? null : maker;
  }

  /** What a {@link #maker} made it from. */
  static List<Input> inputs(Run run, OriginStep maker) {
    boolean lookUp = maker.kind() != OriginStep.Kind.COMPUTED;
    return run.origins.inputsOf(maker.tick()).stream()
        .filter(input -> lookUp ? input.name() != null : !input.forAddress())
        .toList();
  }
}
