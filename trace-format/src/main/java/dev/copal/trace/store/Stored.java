package dev.copal.trace.store;

/**
 * How much of the contents had been written when a segment was. Memory that is not stored reads as
 * zeros, so without this a cut in a trace that was never closed would give wrong values.
 *
 * @param chunks rows of the trace's {@link Contents}
 * @param pieces rows of its part's {@link Piece}s
 */
public record Stored(long chunks, long pieces) {}
