package dev.copal.base.syscalls;

/** A system call that has been entered, with the inputs that the kernel may overwrite. */
@FunctionalInterface
public interface PendingCall {
  /**
   * Says what the call wrote. Call it at the exit stop with the raw result, which may be a restart
   * code (-512 to -516), and again at the exit of each {@code restart_syscall} that continues it.
   */
  WrittenRanges exit(long result, GuestReader memory);
}
