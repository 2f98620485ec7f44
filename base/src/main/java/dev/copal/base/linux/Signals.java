package dev.copal.base.linux;

import java.util.List;

/**
 * Signal numbers and names. A set of signals is a {@code long} with one {@link #bit} for each, as
 * in the kernel.
 */
public final class Signals {
  public static final int HUP = 1;
  public static final int INT = 2;
  public static final int QUIT = 3;
  public static final int ILL = 4;
  public static final int TRAP = 5;
  public static final int ABRT = 6;
  public static final int BUS = 7;
  public static final int FPE = 8;
  public static final int KILL = 9;
  public static final int USR1 = 10;
  public static final int SEGV = 11;
  public static final int USR2 = 12;
  public static final int PIPE = 13;
  public static final int ALRM = 14;
  public static final int TERM = 15;
  public static final int STKFLT = 16;
  public static final int CHLD = 17;
  public static final int CONT = 18;
  public static final int STOP = 19;
  public static final int TSTP = 20;
  public static final int TTIN = 21;
  public static final int TTOU = 22;
  public static final int URG = 23;
  public static final int VTALRM = 26;
  public static final int PROF = 27;
  public static final int WINCH = 28;
  public static final int IO = 29;
  public static final int PWR = 30;
  public static final int SYS = 31;
  public static final int LAST = 64;

  /** The set of signals that an instruction can raise. */
  public static final long FAULTS = bit(ILL) | bit(TRAP) | bit(BUS) | bit(FPE) | bit(SEGV);

  /** The size of the kernel's {@code struct sigaction}, whose first word is the handler. */
  public static final int ACTION_BYTES = 32;

  /** SIG_IGN, the handler that ignores a signal. */
  public static final long IGNORE = 1;

  private static final List<String> NAMES =
      List.of(
          ("HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT"
                  + " STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS")
              .split(" "));

  private Signals() {}

  public static long bit(int signal) {
    return 1L << (signal - 1);
  }

  /**
   * A name such as "SIGSEGV". Real-time signals go by their numbers, as in gdb ("SIG34"), since
   * libc hides the first two.
   */
  public static String name(int signal) {
    return "SIG" + (signal <= NAMES.size() ? NAMES.get(signal - 1) : signal);
  }

  /** Unlike the others, real-time signals are queued: none is merged with one that is pending. */
  public static boolean isRealTime(int signal) {
    return signal > SYS;
  }

  /** Whether the default action of a signal is to stop the process for job control. */
  public static boolean stops(int signal) {
    return signal >= STOP && signal <= TTOU;
  }
}
