package dev.copal.dbt.linux;

import dev.copal.base.syscalls.Syscall;

/**
 * Keeps our standard output aside while a guest has it, for a command that goes on to print after
 * recording.
 */
public final class ParkedOutput implements AutoCloseable {
  private static final int OUTPUT = 1;
  private static final int ERROR = 2;
  private static final int F_DUPFD_CLOEXEC = 1030;

  private final long parked = Libc.syscall(Syscall.FCNTL, OUTPUT, F_DUPFD_CLOEXEC, ERROR + 1, 0);

  /** With {@code diverted}, what a guest prints goes to standard error. */
  public ParkedOutput(boolean diverted) {
    if (diverted) {
      Libc.syscall(Syscall.DUP2, ERROR, OUTPUT);
    }
  }

  @Override
  public void close() {
    if (parked >= 0) {
      Libc.syscall(Syscall.DUP2, parked, OUTPUT);
      Libc.syscall(Syscall.CLOSE, parked, 0);
    }
  }
}
