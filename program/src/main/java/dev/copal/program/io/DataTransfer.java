package dev.copal.program.io;

import dev.copal.index.lookup.SystemCall;

/**
 * A read or a write of a descriptor that succeeded. A call that copies from one descriptor to
 * another, such as {@code sendfile}, makes one of each.
 */
public record DataTransfer(SystemCall call, int descriptor, boolean isWrite) {}
