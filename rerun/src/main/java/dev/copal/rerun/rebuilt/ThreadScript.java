package dev.copal.rerun.rebuilt;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadLife;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The steps and the turns of one recorded thread, and how far the new thread has come in them. */
final class ThreadScript {
  /** How many optional steps may be passed over to find a match. */
  private static final int MOST_PASSED = 4;

  private static final int MOST_SEARCHED = 256;

  final ThreadLife life;
  final List<Step> steps = new ArrayList<>();

  /** The first tick of each turn, and the tick that ended it. */
  final NavigableMap<Long, Long> turns = new TreeMap<>();

  private int next;

  ThreadScript(ThreadLife life) {
    this.life = life;
  }

  @Nullable Step next() {
    return next < steps.size() ? steps.get(next) : null;
  }

  /** The steps that are still to come. */
  List<Step> rest() {
    return steps.subList(next, steps.size());
  }

  void advance() {
    next++;
  }

  /** The first step to come that has at least some weight. */
  @Nullable Step first(Step.Weight least) {
    for (Step step : rest()) {
      if (step.weight().compareTo(least) >= 0) {
        return step;
      }
    }
    return null;
  }

  /** A wanted step that is next, but for incidental steps and some optional ones. */
  @Nullable Step find(Predicate<Step> wanted, int mostOptional) {
    int optional = 0;
    for (Step step : steps.subList(next, Math.min(steps.size(), next + MOST_SEARCHED))) {
      if (wanted.test(step)) {
        return step;
      } else if (step.weight() == Step.Weight.REQUIRED
          || (step.weight() == Step.Weight.OPTIONAL && ++optional > mostOptional)) {
        break;
      }
    }
    return null;
  }

  /**
   * Likewise for a step of weight. A signal that is next has to come first, and is given instead.
   */
  @Nullable Step findOrSignal(Predicate<Step> wanted) {
    Step signal = find(step -> step instanceof Step.Signal next && !next.endedWait(), 0);
    return signal != null ? signal : find(wanted, MOST_PASSED);
  }

  /** When it next ran an instruction after a time. {@link Recording#NEVER} if it never did. */
  long runsAfter(long time) {
    Map.Entry<Long, Long> turn = turns.floorEntry(time);
    return turn != null && turn.getValue() > time + 1 ? time : turnAfter(time);
  }

  long turnAfter(long time) {
    return Objects.requireNonNullElse(turns.higherKey(time), Recording.NEVER);
  }

  /** Whether it took no tick of its own between two times. */
  boolean idlesBetween(long from, long to) {
    Long first = turns.floorKey(from);
    for (var turn : turns.subMap(first == null ? from : first, true, to, false).entrySet()) {
      if (Math.min(turn.getValue(), to) > Math.max(turn.getKey(), from + 1)) {
        return false;
      }
    }
    return true;
  }
}
