/**
 * Where a value came from. {@link dev.copal.program.origin.Origins} follows each of its bytes back
 * in time. It finds the last write to the byte and asks where that write took it from, and it
 * repeats this until it reaches a write that was not a copy.
 *
 * <p>Nothing here knows what an instruction does: {@link dev.copal.x86.flow.DataFlow} answers for
 * instructions, {@code KernelMoves} for steps of the kernel, and {@code InitialContents} for memory
 * that was never written.
 */
@NullMarked
package dev.copal.program.origin;

import org.jspecify.annotations.NullMarked;
