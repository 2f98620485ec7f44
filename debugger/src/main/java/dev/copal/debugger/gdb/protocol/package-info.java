/**
 * The encodings of the remote protocol: packets, replies, registers, signals and agent expressions.
 */
@NullMarked
package dev.copal.debugger.gdb.protocol;

import org.jspecify.annotations.NullMarked;
