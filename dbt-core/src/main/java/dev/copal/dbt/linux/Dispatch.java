package dev.copal.dbt.linux;

/**
 * A thread's setting of syscall user dispatch, by which Wine and its like have system calls from
 * foreign code turned into SIGSYS. The fields are the arguments of its {@code prctl}.
 *
 * @param selector the address of a byte that switches dispatching on and off; 0 for always on
 */
public record Dispatch(long mode, long offset, long length, long selector) {
  public static final long OFF = 0;

  /** Calls from outside the range are dispatched. */
  public static final long EXCLUSIVE = 1;

  /** Calls from inside it are. */
  public static final long INCLUSIVE = 2;

  /** Values of the selector. Any other kills the process. */
  public static final byte ALLOW = 0;

  public static final byte BLOCK = 1;

  private static final long END_OF_USER_MEMORY = 1L << 47;

  /** Whether the kernel would take this, and switch dispatching on. */
  public boolean isValid() {
    boolean ascends = Long.compareUnsigned(offset + length, offset) > 0;
    return selector >= 0
        && selector < END_OF_USER_MEMORY
        && (mode == EXCLUSIVE ? offset == 0 || ascends : mode == INCLUSIVE && ascends);
  }

  /** Whether the selector decides about a call that returns to this address. */
  public boolean covers(long nextPc) {
    return (Long.compareUnsigned(nextPc - offset, length) < 0) == (mode == INCLUSIVE);
  }
}
