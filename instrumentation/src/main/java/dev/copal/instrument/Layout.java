package dev.copal.instrument;

/**
 * Where the recorder's memory lies in every guest: far from where programs, sanitizers and managed
 * runtimes put theirs, and close enough together for RIP-relative addressing.
 *
 * <pre>
 * data, writable, one for all processes     code, read-only, one per address space
 * | slots | calls | log ...| overrun |      | look-up table | routines | stubs | blocks ... |
 *                          ^ LOG_LIMIT
 * </pre>
 *
 * Only one thread runs at a time and no slot is live between blocks, so one set of slots is enough.
 */
public final class Layout {
  /**
   * A multiple of 4 GB. Bits 24 to 31 of the log pointer are therefore zero exactly when it has
   * passed the limit, which {@code jrcxz} can test without touching the flags.
   */
  public static final long LOG_LIMIT = 0x7e80_0000_0000L;

  public static final int LOG_BYTES = 4 << 20;

  /** The limit is only checked on backward, indirect and far branches. */
  private static final int OVERRUN_BYTES = 16 << 20;

  private static final int SLOT_BYTES = 1 << 16;

  /** The room for the records of {@link QuickCalls}. */
  public static final int CALL_BYTES = 1 << 19;

  public static final long DATA = LOG_LIMIT - LOG_BYTES - CALL_BYTES - SLOT_BYTES;
  public static final int DATA_BYTES = SLOT_BYTES + CALL_BYTES + LOG_BYTES + OVERRUN_BYTES;
  public static final long CALLS = DATA + SLOT_BYTES;

  private static final long SPILLS = DATA;
  public static final long LOG_POINTER = SPILLS + 16 * Long.BYTES;

  /** Where the latest indirect branch goes. */
  public static final long BRANCH_TARGET = LOG_POINTER + Long.BYTES;

  /** Why translated code left: see {@link CacheExit}. */
  public static final long LEAVE_CODE = BRANCH_TARGET + Long.BYTES;

  /** Not zero while a {@code rep} instruction has logged rounds but not its last part. */
  public static final long REPEATING = LEAVE_CODE + Long.BYTES;

  /** The first word of the header that the latest {@code xsave} found, and kept some bits of. */
  public static final long FORMER_HEADER = REPEATING + Long.BYTES;

  /** A bit for each element that the latest gather or scatter set out to do. */
  public static final long ENABLED_ELEMENTS = FORMER_HEADER + Long.BYTES;

  /** The flags that the latest comparing {@code rep} instruction found, then a spare word. */
  public static final long FLAGS_BEFORE_REPEAT = ENABLED_ELEMENTS + Long.BYTES;

  /** The byte that the kernel consults for syscall user dispatch, in place of the guest's own. */
  public static final long DISPATCH_SELECTOR = FLAGS_BEFORE_REPEAT + 2 * Long.BYTES;

  /** Not zero while the thread runs without stops at system calls, and so leaves by a trap. */
  public static final long QUICK = DISPATCH_SELECTOR + Long.BYTES;

  /** Not zero once it is to make no more {@link QuickCalls}, and to leave after one under way. */
  public static final long QUICK_OVER = QUICK + Long.BYTES;

  /** Not zero if it has left after making the call, and not before. */
  public static final long LEFT_AFTER_CALL = QUICK_OVER + Long.BYTES;

  /** Where the next quick call's record goes, and where the thread goes on after it. */
  public static final long CALL_POINTER = LEFT_AFTER_CALL + Long.BYTES;

  static final long AFTER_CALL = CALL_POINTER + Long.BYTES;

  /**
   * For {@link Rescue}: where the thread goes on natively, and the signals that we have blocked.
   */
  public static final long NATIVE_PC = AFTER_CALL + Long.BYTES;

  public static final long BLOCKED_BY_US = NATIVE_PC + Long.BYTES;

  /** The count of instructions, unless it is in r11: see {@link Style#countsInRegister}. */
  public static final long COUNT = BLOCKED_BY_US + Long.BYTES;

  /** Translated code leaves once the count has got this far. */
  public static final long COUNT_LIMIT = 1L << 32;

  /** Where no record says so: the id of the block that made the latest indirect branch. */
  public static final long LAST_BRANCH = COUNT + Long.BYTES;

  /**
   * While a {@code rep} instruction runs without rounds: the count that it was given, which is
   * otherwise zero, and how much of its own was kept from it.
   */
  public static final long REPEAT_GIVEN = LAST_BRANCH + Long.BYTES;

  public static final long REPEAT_KEPT = REPEAT_GIVEN + Long.BYTES;

  /** When a trace runs again: where the next of the {@link Inputs} is, and their end, negated. */
  public static final long INPUT_POINTER = REPEAT_KEPT + Long.BYTES;

  public static final long INPUT_END = INPUT_POINTER + Long.BYTES;

  /** The calls that are quick. */
  public static final long PERMITS = DATA + 2048;

  /** A stack of our own, since the guest's may have live bytes below its pointer. */
  static final long STACK_TOP = DATA + 512;

  /** Aligned room for fxsave and for copies of operands. */
  static final long SCRATCH = DATA + 1024;

  /** Room for a seccomp filter of the largest size, on its way to the kernel. */
  public static final long FILTER = DATA + 4096;

  public static final long CODE = DATA + DATA_BYTES;
  public static final int CODE_BYTES = 512 << 20;

  /** For each value of a branch target's low 16 bits, the first landing to try. */
  public static final long TABLE = CODE;

  public static final int TABLE_ENTRIES = 1 << 16;
  public static final long ROUTINES = TABLE + (long) TABLE_ENTRIES * Long.BYTES;
  public static final long STUBS = ROUTINES + 4096;
  public static final long END = CODE + CODE_BYTES;

  private Layout() {}

  /** Whether a range of addresses has any of the recorder's. */
  public static boolean overlaps(long start, long end) {
    return start < END && end > DATA;
  }

  /** Where a general register's value waits while translated code borrows the register. */
  public static long spill(int register) {
    return SPILLS + (long) register * Long.BYTES;
  }
}
