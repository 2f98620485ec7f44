package dev.copal.index.lookup;

/**
 * A thread under one id, from its first tick to its last.
 *
 * @param parentTid the thread that made it, or whose exec gave it this id; 0 for the first
 * @param endTime {@code Recording#NEVER} if the trace ends first
 */
public record ThreadLife(int pid, int tid, int parentTid, long startTime, long endTime) {
  /** Whether it has registers just before this tick. */
  public boolean livesAt(long time) {
    return startTime < time && time <= endTime;
  }
}
