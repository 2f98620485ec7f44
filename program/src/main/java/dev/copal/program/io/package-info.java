/**
 * What went in and out through file descriptors. {@link dev.copal.program.io.Output} has the lines
 * of standard output and standard error, {@link dev.copal.program.io.OpenDescriptors} and {@link
 * dev.copal.program.io.DataTransfers} have every descriptor and all that passed through it, {@link
 * dev.copal.program.io.ReadSources} leads from a read to its file or its sender, and {@link
 * dev.copal.program.io.SystemCallFacts} says what any recorded system call does.
 */
@NullMarked
package dev.copal.program.io;

import org.jspecify.annotations.NullMarked;
