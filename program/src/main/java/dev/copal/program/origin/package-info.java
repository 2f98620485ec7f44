/**
 * Where a value came from. {@link dev.copal.program.origin.Origins} follows each of its bytes back
 * in time: it finds the last write to the byte, asks what that instruction or step of the kernel
 * took it from, and goes on there until it was not a copy.
 */
@NullMarked
package dev.copal.program.origin;

import org.jspecify.annotations.NullMarked;
