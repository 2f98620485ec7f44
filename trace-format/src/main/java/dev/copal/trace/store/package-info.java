/**
 * The files of a trace, and the layout of each. {@link dev.copal.trace.store.Trace} opens one for
 * reading.
 */
@NullMarked
package dev.copal.trace.store;

import org.jspecify.annotations.NullMarked;
