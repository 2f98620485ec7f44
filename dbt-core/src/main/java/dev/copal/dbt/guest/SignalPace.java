package dev.copal.dbt.guest;

/** How fast signals have been coming to a thread, and which of them it has a respite from. */
public final class SignalPace {
  /** Whether it has entered or left a handler, and not had a slice since. */
  public boolean atHandler;

  /** How many signals in a row have come before it could get on. */
  public int streak;

  /** Whether it has sent a signal, perhaps to itself, since it last got one. */
  public boolean hasSent;

  /** The signals that we have added to its mask. */
  public long deferred;

  /** Whether they are all timers'. */
  public boolean onlyTimers;

  /** When they are due, by {@link System#nanoTime}. */
  public long deferredUntil;

  /** The signals that have had to wait, and so will not be put off when they next come. */
  public long due;
}
