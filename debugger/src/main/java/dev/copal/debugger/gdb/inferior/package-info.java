/**
 * What gdb asks about the program that it debugs: its executable, libraries, thread-local storage
 * and files.
 */
@NullMarked
package dev.copal.debugger.gdb.inferior;

import org.jspecify.annotations.NullMarked;
