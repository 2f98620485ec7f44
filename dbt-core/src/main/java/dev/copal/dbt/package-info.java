/**
 * Runs a guest under ptrace so that it executes only translated code, one thread at a time, and
 * sends what it and the kernel do to a trace. Recorder is the way in, and wires the subpackages
 * together; their public classes are for one another, not for other modules.
 */
@NullMarked
package dev.copal.dbt;

import org.jspecify.annotations.NullMarked;
