package dev.copal.dbt.guest;

import dev.copal.base.syscalls.ByteRange;
import dev.copal.base.syscalls.PendingCall;
import dev.copal.base.syscalls.Syscall;
import dev.copal.base.syscalls.SyscallTable;
import dev.copal.trace.model.Change;
import java.util.LinkedHashSet;
import java.util.Set;

/** A system call of the guest's, from its entry until the trace has its return. */
public final class GuestSyscall {
  public final long pc;

  /** The call as the trace shows it. */
  public final Change.SyscallEntry entry;

  /** Whether it came by {@code int 0x80}. Its number and arguments are then x86-64's equivalent. */
  public final boolean i386;

  /** The x86-64 number of the call. The kernel looks only at the low half of rax. */
  public final int number;

  public final long[] arguments;
  public final PendingCall effects;

  /** What it has written so far, over all of its restarts. */
  public final Set<ByteRange> written = new LinkedHashSet<>();

  public boolean writesKnown = true;

  /** Whether other threads of its process could run during it, although it should run alone. */
  public boolean overlapped;

  /** What it returned when a signal broke into it. */
  public long interruptedResult;

  /** The number under which the kernel would restart it. */
  public long restartNumber;

  /** Whether it failed with EINTR, and we asked for a restart in case no handler runs. */
  public boolean restartIsOurs;

  /** The call that a thread makes by a {@code syscall} instruction. */
  public GuestSyscall(long pc, long number, long[] arguments, GuestMemory memory) {
    this.pc = pc;
    int eax = (int) number; // The kernel ignores the upper half.
    this.entry = new Change.SyscallEntry(number, SyscallTable.name(eax), arguments.clone());
    this.i386 = false;
    this.number = (int) number;
    this.arguments = arguments;
    this.effects = SyscallTable.enter(this.number, arguments, memory);
  }

  /** A call that a thread makes by {@code int 0x80}. */
  public GuestSyscall(
      long pc, Change.SyscallEntry entry, int number, long[] arguments, PendingCall effects) {
    this.pc = pc;
    this.entry = entry;
    this.i386 = true;
    this.number = number;
    this.arguments = arguments;
    this.effects = effects;
  }

  public boolean isPrctl(int option) {
    return number == Syscall.PRCTL && intArgument(0) == option;
  }

  /** An argument of type {@code int}. */
  public int intArgument(int index) {
    return (int) arguments[index];
  }
}
