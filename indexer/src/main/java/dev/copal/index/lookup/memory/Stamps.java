package dev.copal.index.lookup.memory;

import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.Trace;

/**
 * Makes the words that order writes, or reads, even within a tick. A tick's changes to mappings and
 * objects come first, at place 0, and then its accesses.
 *
 * <pre>
 * | 0 | time:39 | place in the tick:24 |
 * </pre>
 *
 * @param origin the time that they count from, since a trace can start hours into a recording
 */
public record Stamps(long origin) {
  private static final int PLACE_BITS = 24;
  public static final long MOST_TICKS = Long.MAX_VALUE >>> PLACE_BITS;

  Stamps(Trace trace) {
    this(Math.max(0, trace.startTime() - 1));
  }

  /** The stamp before all accesses of a tick. */
  long of(long time) {
    return (Math.clamp(time, origin, origin + MOST_TICKS) - origin) << PLACE_BITS;
  }

  /** The next stamp in a tick, which is counted from the time of another stamp. */
  long after(long previous, long base, int tick) {
    long first = base + ((long) tick << PLACE_BITS);
    long next = Math.max(previous, first) + 1;
    if (next - first >= 1 << PLACE_BITS) {
      throw new TraceException("time " + time(first) + " has too many accesses to look through");
    }
    return next;
  }

  long time(long stamp) {
    return origin + (stamp >>> PLACE_BITS);
  }
}
