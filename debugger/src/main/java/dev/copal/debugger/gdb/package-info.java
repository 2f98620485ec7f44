/**
 * gdb's remote protocol, answered from a trace. {@link dev.copal.debugger.gdb.GdbServer} is the way
 * in.
 */
@NullMarked
package dev.copal.debugger.gdb;

import org.jspecify.annotations.NullMarked;
