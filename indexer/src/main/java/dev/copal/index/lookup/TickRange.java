package dev.copal.index.lookup;

import dev.copal.trace.model.Timeline;

/** Some ticks of a segment, up to but without {@code end}. */
public record TickRange(int first, int end) {
  public static final TickRange ALL = new TickRange(0, Integer.MAX_VALUE);

  private static final int NEIGHBOURHOODS = 128;

  /** Those near a tick, where the next question is likely to be. */
  public static TickRange around(Timeline line, int tick) {
    int reach = line.ticks() / NEIGHBOURHOODS + 1;
    return new TickRange(Math.max(0, tick - reach), tick + reach + 1);
  }

  public boolean contains(int tick) {
    return tick >= first && tick < end;
  }
}
