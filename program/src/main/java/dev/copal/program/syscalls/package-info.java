/**
 * System calls as strace prints them. {@link dev.copal.program.syscalls.SyscallTexts} is the entry
 * point. The table in {@code base} says what kind each argument is, and the classes here print each
 * kind.
 */
@NullMarked
package dev.copal.program.syscalls;

import org.jspecify.annotations.NullMarked;
