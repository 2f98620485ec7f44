package dev.copal.index.lookup;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import org.jspecify.annotations.Nullable;

/**
 * A system call, from its {@code syscall} instruction to the step in which it returned.
 *
 * @param endTime {@code Recording#NEVER}, with no {@code exit}, if it never returned
 */
public record SystemCall(
    long time,
    long endTime,
    GuestThread thread,
    long pc,
    Change.SyscallEntry entry,
    Change.@Nullable SyscallReturn exit) {}
