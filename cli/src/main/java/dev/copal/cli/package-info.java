/**
 * The entry point, and what all commands share: failing, finding a trace, and the state of the
 * caller. The commands are in the subpackages. Each parses its arguments, calls the other modules
 * and prints the result.
 */
@NullMarked
package dev.copal.cli;

import org.jspecify.annotations.NullMarked;
