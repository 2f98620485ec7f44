/**
 * A run in its source's terms. {@link dev.copal.program.Program} opens a trace and owns every
 * analysis of it.
 */
@NullMarked
package dev.copal.program;

import org.jspecify.annotations.NullMarked;
