package dev.copal.rerun.rebuilt;

import dev.copal.index.Recording;
import dev.copal.rerun.rebuilt.ReplayedThread.State;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the thread that goes on. Steps are taken in the order of their recorded times, and the
 * code between two steps runs when the recorded thread had its turns.
 *
 * <p>A rebuilt program can need more turns, or wait where the recorded one did not. Then any thread
 * that can run without taking a step does. Only if that does not help is a step taken early.
 */
final class ThreadOrder {
  /** After every recorded time, but before what never happened. */
  private static final long END = Recording.NEVER - 1;

  /** About how many instructions the recorder puts in a turn. */
  private static final long TICKS_OF_A_TURN = 130_000;

  private static final int CALLS_OF_A_TURN = 256;

  /** How many turns beyond the recorded ones suggest that threads spin on one that is held. */
  private static final int PATIENCE = 1000;

  private final Collection<ReplayedThread> threads;
  private final long endTime;
  private long now;

  ThreadOrder(Collection<ReplayedThread> threads, long endTime) {
    this.threads = threads;
    this.endTime = endTime;
  }

  /** The recorded time that a thread has come to. */
  long timeOf(ReplayedThread thread) {
    return Math.min(Math.max(now, thread.position) + 1, thread.script.life.endTime());
  }

  /** Whether a thread that has come to its next step may take it. If not, it is held there. */
  boolean admits(ReplayedThread thread) {
    thread.state = State.AT_STEP;
    boolean admitted = thread.admitted || isFirst(thread);
    thread.admitted = false;
    thread.state = admitted ? State.RUNNING : State.AT_STEP;
    return admitted;
  }

  /** A thread takes its next step. */
  void take(ReplayedThread thread) {
    Step step = Objects.requireNonNull(thread.script.next());
    thread.script.advance();
    thread.state = State.RUNNING;
    thread.futex = null;
    thread.position = step.endTime();
    thread.runsAt = thread.script.runsAfter(thread.position);
    thread.extraCalls = 0;
    thread.repeatedReadings = 0;
    now = Math.max(now, step.time());
    threads.forEach(each -> each.overrun = 0);
  }

  /** A thread has used up a turn, or has given up the rest of it. */
  void paused(ReplayedThread thread, boolean yielded) {
    thread.extraCalls = 0;
    thread.acquiring = 0;
    if (thread.runsAt >= stepTime(thread)) {
      thread.overrun++;
      return;
    }
    Map.Entry<Long, Long> turn = thread.script.turns.floorEntry(thread.runsAt);
    boolean lasted =
        !yielded && turn != null && turn.getValue() - thread.runsAt > 2 * TICKS_OF_A_TURN;
    thread.runsAt =
        lasted ? thread.runsAt + TICKS_OF_A_TURN : thread.script.turnAfter(thread.runsAt);
  }

  /** Each call starts a new turn, so a loop of calls that are no steps would never use one up. */
  void countExtra(ReplayedThread thread) {
    if (++thread.extraCalls >= CALLS_OF_A_TURN) {
      paused(thread, false);
    }
  }

  /** The thread to go on: one that {@link #isHeld} takes its step. Null if none can. */
  @Nullable ReplayedThread next() {
    List<ReplayedThread> ready =
        threads.stream()
            .filter(thread -> thread.guest.isReady())
            .sorted(Comparator.comparingLong(ThreadOrder::dueTime))
            .toList();
    ReplayedThread first = ready.getFirst();
    boolean wakes =
        first.state == State.IN_FUTEX
            && first.condition != null
            && first.condition.mayBeCutShort(first);
    if (wakes || (isHeld(first) && !isAnyAcquiring(first))) {
      return first;
    }
    ReplayedThread held = ready.stream().filter(this::isHeld).findFirst().orElse(null);
    ReplayedThread free =
        ready.stream()
            .filter(thread -> thread.canRun() && !isHeld(thread))
            .min(Comparator.comparingInt(thread -> thread.overrun))
            .orElse(null);
    return free != null && (held == null || !isOutOfPatience(first)) ? free : held;
  }

  /** Whether a thread is where it takes its next step. */
  boolean isHeld(ReplayedThread thread) {
    if (thread.state == State.AT_STEP) {
      return dueTime(thread) != Recording.NEVER;
    }
    if (thread.script.next() instanceof Step.Signal signal
        && signal.endedWait()
        && thread.state == State.IN_FUTEX
        && !isOutOfPatience(thread)) {
      // A fix may have undone the deadlock.
      return threads.stream().noneMatch(other -> other.pid() == thread.pid() && other.canRun());
    }
    return thread.script.next() instanceof Step.Signal signal
        && (signal.arrival() == Step.Arrival.AFTER_STEP
            || !thread.canRun()
            || (signal.arrival() == Step.Arrival.COMPUTING && thread.overrun > 0)
            || isOutOfPatience(thread));
  }

  /** The thread that should have taken a step of weight before this one takes its next, if any. */
  @Nullable ReplayedThread overtakenBy(ReplayedThread thread) {
    for (ReplayedThread other : threads) {
      Step step = other.equals(thread) ? null : other.script.first(Step.Weight.OPTIONAL);
      if (step != null && step.time() < stepTime(thread)) {
        return other;
      }
    }
    return null;
  }

  boolean isOutOfPatience(ReplayedThread late) {
    long recordedTurns = Math.max(0, Math.min(dueTime(late), endTime) - now) / TICKS_OF_A_TURN;
    return threads.stream().mapToLong(thread -> thread.overrun).sum()
        > PATIENCE + 4 * recordedTurns;
  }

  private boolean isFirst(ReplayedThread thread) {
    long due = dueTime(thread);
    return due != Recording.NEVER
        && !isAnyAcquiring(thread)
        && threads.stream().noneMatch(other -> other.guest.isReady() && dueTime(other) < due);
  }

  /**
   * Were another step taken before such a thread has its lock, a later one could get that first.
   */
  private boolean isAnyAcquiring(ReplayedThread except) {
    return threads.stream().anyMatch(thread -> thread.acquiring != 0 && !thread.equals(except));
  }

  /**
   * A waiter is woken as late as can be, so that a condition's signal goes to the thread it did.
   */
  private static long dueTime(ReplayedThread thread) {
    long step = stepTime(thread);
    return switch (thread.state) {
      case RUNNING -> Math.min(thread.runsAt, step);
      // With no step left, it is held at an exit that its counterpart never came to.
      case AT_STEP -> thread.script.next() == null ? END : step;
      case IN_FUTEX, BEYOND -> step;
    };
  }

  static long stepTime(ReplayedThread thread) {
    Step step = thread.script.next();
    return step == null ? Recording.NEVER : step.time();
  }
}
