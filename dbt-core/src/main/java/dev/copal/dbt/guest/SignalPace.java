package dev.copal.dbt.guest;

/**
 * The state that {@code SignalThrottle} keeps for one thread: how fast signals have been coming,
 * and which of them are blocked for a respite.
 */
public final class SignalPace {
  /** Whether the thread has entered or left a handler, and has not had a turn since. */
  public boolean atHandler;

  /** How many signals in a row have come before the thread could make progress. */
  public int streak;

  /** Whether it has sent a signal, perhaps to itself, since it last got one. */
  public boolean hasSent;

  /** The signals that we have added to its mask. */
  public long deferred;

  /** Whether all the deferred signals come from timers. */
  public boolean onlyTimers;

  /** When the respite ends, by {@link System#nanoTime}. */
  public long deferredUntil;

  /** The signals that have had to wait, and so will not be put off when they next come. */
  public long due;
}
