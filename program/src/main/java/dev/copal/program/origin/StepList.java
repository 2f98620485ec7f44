package dev.copal.program.origin;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The steps that a search has found. Once the list is long, it only counts a copy that repeats a
 * listed one: the same instruction between the same two places.
 */
final class StepList {
  /** A register that is saved and restored in a loop can make millions of steps. */
  private static final int STEPS_IN_FULL = 100;

  private record Move(long pc, Place to, @Nullable Place from) {}

  private final List<OriginStep> steps = new ArrayList<>();
  private final Set<Move> listed = new HashSet<>();
  private int skipped;
  private int allSkipped;

  void add(OriginStep step) {
    boolean repeats = !listed.add(new Move(step.tick().pc(), step.place(), step.from()));
    if (repeats && step.kind() == OriginStep.Kind.COPY && steps.size() >= STEPS_IN_FULL) {
      skipped++;
      allSkipped++;
    } else {
      steps.add(step.afterSkipping(skipped));
      skipped = 0;
    }
  }

  /** How many copies have only been counted so far. */
  int skipped() {
    return allSkipped;
  }

  List<OriginStep> latestFirst() {
    return steps.stream().sorted(Comparator.comparingLong(OriginStep::time).reversed()).toList();
  }
}
