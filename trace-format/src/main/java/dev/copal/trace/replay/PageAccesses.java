package dev.copal.trace.replay;

/**
 * The reads or the writes of one page during some ticks.
 *
 * @param page its address, shifted right with its sign
 * @param masks from {@code at} on, a word for each 64-byte line, with a bit for each byte accessed
 */
@SuppressWarnings("ArrayRecordComponent") // Only passed along.
public record PageAccesses(
    long page, boolean write, long[] masks, int at, long count, int firstTick, int lastTick) {}
