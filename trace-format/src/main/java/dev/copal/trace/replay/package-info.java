/**
 * Turns a segment back into every effect. A segment stores only the values that could not be
 * predicted, and each block's recipe computes the rest. {@link dev.copal.trace.replay.Replay} is
 * the way in.
 */
@NullMarked
package dev.copal.trace.replay;

import org.jspecify.annotations.NullMarked;
