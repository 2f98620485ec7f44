package dev.copal.dbt.guest;

import dev.copal.dbt.syscalls.PendingCall;
import dev.copal.dbt.syscalls.Range;
import dev.copal.dbt.syscalls.SyscallTable;
import java.util.LinkedHashSet;
import java.util.Set;

/** A system call of the guest's, from its entry until the trace has its return. */
public final class Call {
  public final long pc;

  /** The kernel looks only at the low half of rax. */
  public final int number;

  public final long[] arguments;
  public final PendingCall effects;

  /** What it has written so far, over all of its restarts. */
  public final Set<Range> written = new LinkedHashSet<>();

  public boolean writesKnown = true;

  /** What it returned when a signal broke into it. */
  public long interruptedResult;

  /** The number under which the kernel would restart it. */
  public long restartNumber;

  /** Whether it failed with EINTR, and we asked for a restart in case no handler runs. */
  public boolean restartIsOurs;

  public Call(long pc, int number, long[] arguments, GuestMemory memory) {
    this.pc = pc;
    this.number = number;
    this.arguments = arguments;
    this.effects = SyscallTable.enter(number, arguments, memory);
  }

  /** An argument of type {@code int}. */
  public int intArgument(int index) {
    return (int) arguments[index];
  }
}
