/**
 * Checksummed, zstd-compressed Arrow IPC streams of integer and binary columns: the container of
 * every file in a trace.
 */
@NullMarked
package dev.copal.trace.store.arrow;

import org.jspecify.annotations.NullMarked;
