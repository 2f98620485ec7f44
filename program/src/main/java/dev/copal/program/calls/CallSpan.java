package dev.copal.program.calls;

import dev.copal.trace.model.GuestThread;

/**
 * How long a call lasted.
 *
 * @param time its first instruction
 * @param lastTime the instruction that ended it, or else the end of its thread, its program or the
 *     trace
 * @param depth how many calls were open around it
 */
public record CallSpan(long time, long lastTime, GuestThread thread, int depth, Callee callee) {
  /** This includes the ticks of other threads. */
  public long ticks() {
    return lastTime - time + 1;
  }
}
