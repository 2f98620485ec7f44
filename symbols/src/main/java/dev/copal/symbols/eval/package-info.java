/**
 * The expression language, which is gdb's for C without calls or assignments. {@link
 * dev.copal.symbols.eval.Evaluator} is the entry point.
 */
@NullMarked
package dev.copal.symbols.eval;

import org.jspecify.annotations.NullMarked;
