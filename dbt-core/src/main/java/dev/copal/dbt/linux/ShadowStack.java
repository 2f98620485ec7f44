package dev.copal.dbt.linux;

import dev.copal.base.syscalls.Syscall;

/**
 * The CPU's second stack of return addresses. Translated code does not keep it up, so a guest must
 * not have one.
 */
public final class ShadowStack {
  public static final int ARCH_SHSTK_ENABLE = 0x5001;
  private static final int ARCH_SHSTK_LOCK = 0x5003;
  private static final int PTRACE_ARCH_PRCTL = 30;
  private static final long ALL_FEATURES = -1;

  private ShadowStack() {}

  /**
   * Locks the feature off in a thread that has just exec'd, and in those that it will make. That
   * holds before a window too, where no call is refused. A kernel without the feature ignores it.
   */
  public static void forbid(int tid) {
    Libc.syscall(Syscall.PTRACE, PTRACE_ARCH_PRCTL, tid, ALL_FEATURES, ARCH_SHSTK_LOCK);
  }
}
