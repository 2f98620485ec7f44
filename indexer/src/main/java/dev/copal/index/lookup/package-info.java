/**
 * Look-ups in the history of the machine: processes, threads, system calls, registers, and when an
 * instruction ran.
 */
@NullMarked
package dev.copal.index.lookup;

import org.jspecify.annotations.NullMarked;
