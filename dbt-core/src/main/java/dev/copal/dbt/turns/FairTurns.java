package dev.copal.dbt.turns;

import dev.copal.dbt.guest.CodeCache;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.linux.Stop;
import dev.copal.instrument.GuestCode;
import dev.copal.instrument.Layout;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/** Round-robin scheduling: each ready thread gets a turn of the same length. */
final class FairTurns implements Turns {
  /**
   * How much log makes a turn: about 130,000 instructions. A thread that is alone gets four times
   * that.
   */
  static final int TURN_BYTES = Layout.LOG_BYTES / 8;

  static final int LONE_TURN_BYTES = 4 * TURN_BYTES;

  private final Tasks tasks;
  private final SequencedSet<Task> ready = new LinkedHashSet<>();

  FairTurns(Tasks tasks) {
    this.tasks = tasks;
  }

  @Override
  public void add(Task task) {
    ready.add(task);
  }

  @Override
  public boolean isEmpty() {
    return ready.isEmpty();
  }

  @Override
  public @Nullable Stop pendingStop() {
    // A thread that is alone and ready has nothing to report.
    return tasks.isAlone() && !isEmpty() ? null : tasks.take(_ -> true, isEmpty());
  }

  @Override
  public Task next() {
    return ready.removeFirst();
  }

  @Override
  public int turnBytes() {
    return tasks.isAlone() ? LONE_TURN_BYTES : TURN_BYTES;
  }

  @Override
  public GuestCode cut(CodeCache cache, GuestCode code) {
    return code;
  }

  @Override
  public boolean preempts(Task task) {
    return false;
  }
}
