/**
 * The commands that serve a trace to a debugger or a browser: {@code gdb}, {@code gdbserver} and
 * {@code view}.
 */
@NullMarked
package dev.copal.cli.debug;

import org.jspecify.annotations.NullMarked;
