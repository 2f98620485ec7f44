package dev.copal.instrument;

import dev.copal.trace.model.Block;

/**
 * Code to translate. It starts at an offset of the bytes, and may go on to their end.
 *
 * @param changeable whether it can change without a system call, and so has to check itself
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record GuestCode(Block.Origin origin, byte[] bytes, int offset, boolean changeable) {}
