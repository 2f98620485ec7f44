package dev.copal.index.lookup;

/**
 * A thread's registers at a time.
 *
 * @param slots as {@link dev.copal.trace.Register} lays them out
 */
@SuppressWarnings("ArrayRecordComponent") // Bulk data, never compared or changed.
public record ThreadState(long rip, long[] slots) {}
