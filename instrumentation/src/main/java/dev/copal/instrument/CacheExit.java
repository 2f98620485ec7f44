package dev.copal.instrument;

/**
 * Why translated code leaves the code cache for the tracer. It stores a code in {@link
 * Layout#LEAVE_CODE}, whose low three bits are one of these reasons. The bits above them are the
 * number that the code cache gave to the guest address concerned.
 */
public final class CacheExit {
  /** To go on at that address: it is not translated yet, or the log is full. */
  public static final int CONTINUE = 0;

  /** The code there is no longer what was translated. */
  public static final int STALE = 1;

  /** The tracer has to finish the instruction there: see {@link Translation#assisted}. */
  public static final int ASSIST = 2;

  /** {@link Layout#BRANCH_TARGET} is not in the look-up table. There is no number. */
  public static final int NOT_FOUND = 3;

  /**
   * The {@code rep} instruction there has done as much as one execution may, and is not counted.
   */
  public static final int UNFINISHED = 4;

  /** The instruction there can only be recorded in full. */
  public static final int NEEDS_FULL = 5;

  /** The instruction there takes an input, and none is left. */
  public static final int NEEDS_INPUT = 6;

  static final int REASON_BITS = 3;

  private CacheExit() {}

  static int code(int reason, int number) {
    return number << REASON_BITS | reason;
  }

  public static int reason(int code) {
    return code & ((1 << REASON_BITS) - 1);
  }

  public static int number(int code) {
    return code >>> REASON_BITS;
  }
}
