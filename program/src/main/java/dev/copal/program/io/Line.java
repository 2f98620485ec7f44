package dev.copal.program.io;

/**
 * A line of output.
 *
 * @param time when the program finished putting it into the buffer that was written out
 * @param bytes without the newline
 */
@SuppressWarnings("ArrayRecordComponent") // Bulk data, never compared or changed.
public record Line(long time, int pid, int tid, int descriptor, byte[] bytes) {}
