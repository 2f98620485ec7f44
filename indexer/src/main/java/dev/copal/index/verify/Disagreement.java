package dev.copal.index.verify;

import dev.copal.trace.model.GuestThread;

/**
 * A place where a trace contradicts itself.
 *
 * @param what what was expected and what was seen
 */
record Disagreement(long time, GuestThread thread, String what) {}
