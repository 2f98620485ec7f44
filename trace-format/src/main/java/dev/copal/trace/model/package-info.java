/**
 * What a trace says: blocks of instructions, the order in which they ran, and what the kernel did
 * between them. A recorder sends these to a {@link dev.copal.trace.model.TraceSink}.
 */
@NullMarked
package dev.copal.trace.model;

import org.jspecify.annotations.NullMarked;
