/**
 * Calls and stacks, from what ran and never from the stack's bytes.
 *
 * <p>Each segment is reduced, by itself, to its {@code ControlFlow}. A {@code CallTracker} folds
 * those in order, and the {@code CallIndex} keeps the frames that were open between segments. From
 * there any one segment can be tracked again, which is how {@link dev.copal.program.calls.Calls}
 * answers.
 */
@NullMarked
package dev.copal.program.calls;

import org.jspecify.annotations.NullMarked;
