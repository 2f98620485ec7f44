package dev.copal.dbt.linux;

/** Error numbers, negative as system calls return them. */
public final class Errno {
  public static final long EPERM = -1;
  public static final long ENOENT = -2;
  public static final long ESRCH = -3;
  public static final long EINTR = -4;
  public static final long ENXIO = -6;
  public static final long ENOEXEC = -8;
  public static final long EAGAIN = -11;
  public static final long ENOMEM = -12;
  public static final long EACCES = -13;
  public static final long EBUSY = -16;
  public static final long ENOTDIR = -20;
  public static final long EINVAL = -22;
  public static final long ENOSPC = -28;
  public static final long ENOSYS = -38;
  public static final long EOPNOTSUPP = -95;
  private static final long ERESTARTSYS = -512;
  private static final long ERESTARTNOINTR = -513;

  /** Restart the call, unless a handler runs: then it fails with EINTR. */
  public static final long ERESTARTNOHAND = -514;

  private static final long ERESTART_RESTARTBLOCK = -516;
  private static final long LOWEST = -4095;

  private Errno() {}

  public static boolean isError(long result) {
    return result < 0 && result >= LOWEST;
  }

  /** Whether a signal broke into the call, and the kernel has yet to decide what becomes of it. */
  public static boolean isRestart(long result) {
    return result == ERESTARTSYS
        || result == ERESTARTNOINTR
        || result == ERESTARTNOHAND
        || result == ERESTART_RESTARTBLOCK;
  }
}
