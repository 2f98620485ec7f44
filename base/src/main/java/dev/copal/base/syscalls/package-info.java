/**
 * The one table of x86-64 system calls. Each call has a row with two parts. Its {@code Rule} tells
 * the recorder which bytes of the caller's memory the kernel writes. Its {@link
 * dev.copal.base.syscalls.SyscallFact}s tell the query side what else it does, such as reading a
 * descriptor or sending a signal. Its {@link dev.copal.base.syscalls.CallSignature}, in {@code
 * signatures.txt}, says what its arguments are, so that it can be printed.
 *
 * <p>{@link dev.copal.base.syscalls.SyscallTable} is the entry point. To add a call, put its number
 * in {@link dev.copal.base.syscalls.Syscall} and its row in the {@code *Calls} class of its
 * subject, in the vocabulary of {@code Rules}. The requests of {@code ioctl} are in the {@code
 * *Ioctls} classes. Changes of mappings, signal frames and writes to other processes are not
 * described here: the recorder follows those itself.
 */
@NullMarked
package dev.copal.base.syscalls;

import org.jspecify.annotations.NullMarked;
