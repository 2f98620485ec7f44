/**
 * Which bytes of the caller's memory the kernel writes in each x86-64 system call.
 *
 * <p>{@link dev.copal.base.syscalls.SyscallTable} is the entry point. The rows are in the classes
 * named {@code *Calls} and {@code *Ioctls}, one subject each, in the vocabulary of {@code Rules}.
 * Changes of mappings, signal frames and writes to other processes are not described here.
 */
@NullMarked
package dev.copal.base.syscalls;

import org.jspecify.annotations.NullMarked;
