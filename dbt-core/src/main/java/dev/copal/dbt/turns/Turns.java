package dev.copal.dbt.turns;

import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.guest.CodeCache;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Stop;
import dev.copal.instrument.GuestCode;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Which ready thread runs next, and for how long. */
public sealed interface Turns permits FairTurns, ChaoticTurns {
  /** Chaotic if there is a seed, and else fair. */
  static Turns of(RecorderContext machinery, OptionalLong chaosSeed) {
    return chaosSeed.isPresent()
        ? new ChaoticTurns(machinery, chaosSeed.getAsLong())
        : new FairTurns(machinery.tasks());
  }

  /** Notes that a thread is ready, which it may have been already. */
  void add(Task task);

  boolean isEmpty();

  /** A stop to see to before the next turn. If no thread is ready, this waits for one. */
  @Nullable Stop pendingStop();

  /** Takes a thread out of those that are ready. */
  Task next();

  /** How much the thread that {@link #next} gave may log. */
  int sliceBytes();

  /** Of code that is about to be translated, the part before the first place to preempt at. */
  GuestCode cut(CodeCache cache, GuestCode code);

  /** Whether a thread's slice ends here, where it has left the cache between two instructions. */
  boolean preempts(Task task);
}
