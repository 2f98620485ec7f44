package dev.copal.dbt.turns;

import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.guest.CodeCache;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Stop;
import dev.copal.instrument.GuestCode;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The scheduling policy: which ready thread runs next, and for how long. A turn is the time for
 * which one thread runs before another may. Its length is measured in bytes of log, and not by a
 * clock.
 */
public sealed interface Turns permits FairTurns, ChaoticTurns, DirectedTurns {
  /** The director's if there is one, chaotic if there is a seed, and else fair. */
  static Turns of(RecorderContext context, OptionalLong chaosSeed) {
    if (context.direction().isActive()) {
      return new DirectedTurns(context);
    }
    return chaosSeed.isPresent()
        ? new ChaoticTurns(context, chaosSeed.getAsLong())
        : new FairTurns(context.tasks());
  }

  /** Notes that a thread is ready, which it may have been already. */
  void add(Task task);

  boolean isEmpty();

  /** A stop to see to before the next turn. If no thread is ready, this waits for one. */
  @Nullable Stop pendingStop();

  /** Takes a thread out of those that are ready. */
  Task next();

  /** The length of the turn that {@link #next} began: how many bytes its thread may log. */
  int turnBytes();

  /**
   * Shortens code that is about to be translated, so that its block ends before the first
   * instruction at which a thread may be preempted.
   */
  GuestCode cut(CodeCache cache, GuestCode code);

  /** Whether a thread's turn ends here, where it has left the cache between two instructions. */
  boolean preempts(Task task);
}
