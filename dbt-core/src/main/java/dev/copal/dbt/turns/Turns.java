package dev.copal.dbt.turns;

import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Stop;
import org.jspecify.annotations.Nullable;

/** Which ready thread runs next, and for how long. */
public sealed interface Turns permits FairTurns, ChaoticTurns {
  /** Notes that a thread is ready, which it may have been already. */
  void add(Task task);

  boolean isEmpty();

  /** A stop to see to before the next turn. If no thread is ready, this waits for one. */
  @Nullable Stop pendingStop();

  /** Takes a thread out of those that are ready. */
  Task next();

  /** How much the thread that {@link #next} gave may log. */
  int sliceBytes();

  /** Whether a thread's slice ends here, where it has left the cache between two instructions. */
  boolean preempts(Task task);
}
