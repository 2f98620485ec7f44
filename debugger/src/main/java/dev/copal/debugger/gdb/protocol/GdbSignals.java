package dev.copal.debugger.gdb.protocol;

/** The protocol's signal numbers, which are gdb's own. */
public final class GdbSignals {
  public static final int NONE = 0;
  public static final int INTERRUPT = 2;
  public static final int TRAP = 5;
  public static final int LIMIT = 256;

  private static final int UNKNOWN = 143;
  private static final int REAL_TIME_33 = 45;
  private static final int REAL_TIME_64 = 78;

  /** By Linux's number, up to 32. gdb has no SIGSTKFLT. */
  private static final int[] CLASSIC = {
    0, 1, 2, 3, 4, 5, 6, 10, 8, 9, 30, 11, 31, 13, 14, 15, UNKNOWN, 20, 19, 17, 18, 21, 22, 16, 24,
    25, 26, 27, 28, 23, 32, 12, 77
  };

  private GdbSignals() {}

  public static int of(int linux) {
    if (linux < CLASSIC.length) {
      return CLASSIC[linux];
    }
    return linux == 64 ? REAL_TIME_64 : REAL_TIME_33 + linux - 33;
  }
}
