package dev.copal.diagnosis.why;

import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.Tick;
import dev.copal.program.origin.Input;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What a failure's values depend on, as far as a short search shows: the instructions that copied
 * and computed them, and those that made the addresses from which they were loaded and to which
 * they were stored.
 */
final class Slice {
  private static final int MOST_TRAILS = 80;
  private static final int MOST_STEPS = 40;
  private static final int MOST_WRITES = 2000;
  private static final int MOST_SEGMENTS = 16;

  private record Use(Place place, long time) {}

  /** In no order. */
  final List<OriginStep> steps = new ArrayList<>();

  /** The instructions that used the values with which it starts. */
  final Set<Long> uses = new HashSet<>();

  Slice(Scene scene, List<Trail> trails) {
    Queue<Use> pending = new ArrayDeque<>();
    Set<Long> seen = new HashSet<>();
    for (Trail trail : trails) {
      uses.add(trail.time());
      pending.add(new Use(trail.place(), trail.time()));
      addInputs(
          scene, scene.tick(Math.min(trail.time(), scene.recording.endTime() - 1)), false, pending);
    }
    for (int done = 0; done < MOST_TRAILS && !pending.isEmpty(); done++) {
      Use use = pending.remove();
      for (OriginStep step :
          scene.origins.of(use.place, use.time, MOST_WRITES, MOST_SEGMENTS).stream()
              .limit(MOST_STEPS)
              .toList()) {
        steps.add(step);
        if (seen.add(step.time())) {
          addInputs(scene, step.tick(), step.kind() == OriginStep.Kind.COMPUTED, pending);
        }
      }
    }
  }

  private static void addInputs(Scene scene, Tick tick, boolean computed, Queue<Use> pending) {
    for (Input input : tick.byKernel() ? List.<Input>of() : scene.origins.inputsOf(tick)) {
      boolean frame =
          "rsp".equals(input.name())
              || (input.forAddress()
                  && "rbp".equals(input.name())
                  && scene.addresses.stacks().frameHolding(input.value() - 1, tick) != null);
      if ((computed || input.forAddress()) && !frame && input.place().size() <= Long.BYTES) {
        pending.add(new Use(input.place(), tick.time()));
      }
    }
  }

  /** Whether a value was in a range of memory after a time. */
  boolean passesThrough(long start, long size, long after) {
    return steps.stream()
        .anyMatch(
            step ->
                step.time() >= after
                    && Stream.of(step.place(), step.from())
                        .anyMatch(
                            place ->
                                place instanceof Place.InMemory memory
                                    && memory.address() < start + Math.max(1, size)
                                    && start < memory.address() + memory.size()));
  }
}
