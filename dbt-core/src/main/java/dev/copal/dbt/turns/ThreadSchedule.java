package dev.copal.dbt.turns;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What {@link ChaoticTurns} knows of one thread. */
final class ThreadSchedule {
  private static final int ACCESSES_REMEMBERED = 6;
  private static final int POINTS_REMEMBERED = 1 << 12;

  boolean ready;
  double priority;
  long starvedUntilTurn;

  /** How much longer it waits for sleeping threads while it is starved. */
  long patienceNanos;

  /** What it does first when it next runs, if that is known. */
  SharedAccess.@Nullable Pending pending;

  private final Deque<SharedAccess.Pending> recent = new ArrayDeque<>();
  private final Set<Long> pointsSeen = new HashSet<>();

  /**
   * Whether the thread is at a pause point for the first time. All locks are taken by the same
   * instruction, so there each lock counts as a point of its own.
   */
  boolean reachesFirstTime(long pc, SharedAccess.@Nullable Pending access) {
    if (pointsSeen.size() == POINTS_REMEMBERED) {
      pointsSeen.clear();
    }
    return pointsSeen.add(access != null && access.atomic() ? 31 * pc + access.word() : pc);
  }

  /**
   * Notes an access, and says whether it looks like the second of two that the program assumes to
   * be atomic together: a use after a check, a store after a load, or a lock after another.
   */
  boolean followsUp(SharedAccess.Pending access) {
    boolean second =
        access.atomic()
            ? !holds(access)
                && recent.stream().anyMatch(earlier -> !earlier.internal() && holds(earlier))
            : recent.stream().anyMatch(earlier -> !earlier.writes() && earlier.isAt(access));
    recent.addFirst(access);
    if (recent.size() > ACCESSES_REMEMBERED) {
      recent.removeLast();
    }
    return second;
  }

  /** If that is a lock, whether the thread seems to have taken it and not let it go. */
  private boolean holds(SharedAccess.Pending lock) {
    return recent.stream().filter(earlier -> earlier.atomic() && earlier.isAt(lock)).count() % 2
        == 1;
  }
}
