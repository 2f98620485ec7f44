/**
 * The commands that run a program, {@code record} and {@code hunt}, and the making of their traces.
 */
@NullMarked
package dev.copal.cli.record;

import org.jspecify.annotations.NullMarked;
