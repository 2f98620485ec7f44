package dev.copal.dbt.guest;

import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Stop;

/** What a call that makes a thread or a process asks for. */
public final class CloneFlags {
  public static final long VM = 0x100;
  public static final long VFORK = 0x4000;
  public static final long THREAD = 0x1_0000;
  public static final long CHILD_CLEARTID = 0x20_0000;
  public static final long UNTRACED = 0x80_0000;
  public static final long CHILD_SETTID = 0x100_0000;

  private CloneFlags() {}

  /** For a call whose arguments we cannot read, as far as its effect shows them. */
  public static long observed(Stop stop, int parentPid, int childTid) {
    return stop.isVfork() ? VM | VFORK : Proc.isThreadOf(parentPid, childTid) ? VM | THREAD : 0;
  }

  public static long of(int number, long firstArgument, GuestMemory memory) {
    return switch (number) {
      case Syscall.CLONE -> firstArgument;
      case Syscall.CLONE3 -> memory.readLong(firstArgument);
      case Syscall.VFORK -> VM | VFORK;
      default -> 0;
    };
  }
}
