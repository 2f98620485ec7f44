/**
 * The views and functions over a {@link dev.copal.program.Program}: calls, stacks, the heap, output
 * and origins.
 */
@NullMarked
package dev.copal.sql.program;

import org.jspecify.annotations.NullMarked;
