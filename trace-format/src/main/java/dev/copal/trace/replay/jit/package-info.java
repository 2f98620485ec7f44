/**
 * Compiles recipes to x86-64 code, which does what the interpreter does but faster. The translator
 * shares its assembler.
 */
@NullMarked
package dev.copal.trace.replay.jit;

import org.jspecify.annotations.NullMarked;
