package dev.copal.trace.replay;

import dev.copal.trace.model.Register;

/**
 * One step of a recipe: the program that turns a block's logged values into all of its effects.
 * Steps work on slots: the registers, then {@link #ZERO}, then temporaries. A step is two words:
 *
 * <pre>
 * bit 0      7        8         17  26  35      41      47           54
 *    | kind | detail | target  | a | b | scale | 64 - bits | instruction | size |     | constant |
 * </pre>
 *
 * Below, {@code A}, {@code B} and {@code T} are the slots a, b and target, {@code B'} is {@code B +
 * constant}, and {@code address} is {@code A + (B << scale) + constant}. Results are cut to {@code
 * bits}. A detail step only serves the arithmetic flags or reports a register, so a replay that
 * wants just memory leaves it out.
 */
public final class RecipeStep {
  /** T = address. */
  public static final int SUM = 0;

  /** T = A - B'. The next ones likewise, with their operator. */
  public static final int SUBTRACT = 1;

  public static final int AND = 2;
  public static final int OR = 3;
  public static final int XOR = 4;
  public static final int MULTIPLY = 5;
  public static final int MULTIPLY_HIGH = 6;
  public static final int MULTIPLY_HIGH_SIGNED = 7;
  public static final int SHIFT_LEFT = 8;
  public static final int SHIFT_RIGHT = 9;
  public static final int SHIFT_RIGHT_SIGNED = 10;

  /** Rotates within {@code bits}. */
  public static final int ROTATE_LEFT = 11;

  /** T = the low {@code scale} bits of A, sign-extended. */
  public static final int SIGN_EXTEND = 12;

  /** T = A with the bits that are set in the constant taken from {@code B << scale}. */
  public static final int MERGE = 13;

  /** T = A if the slot that the constant names is not zero, else B. */
  public static final int SELECT = 14;

  /** T = the next logged value AND the constant. */
  public static final int OBSERVE = 15;

  /** Reads {@code size} bytes at the address into T and on: a logged value for each slot. */
  public static final int LOAD = 16;

  /** Writes {@code size} bytes from T and on to the address. */
  public static final int STORE = 17;

  /**
   * Reports that, of the {@code size} bytes in T and on, the elements of {@code 1 << scale} bytes
   * whose bit is set in B were read at A + constant.
   */
  public static final int READ_MASKED = 18;

  public static final int WRITE_MASKED = 19;

  /** Sets the six arithmetic flags as A + B' does at a width of {@code bits}. */
  public static final int FLAGS_OF_SUM = 20;

  public static final int FLAGS_OF_DIFFERENCE = 21;

  /** Sets SF, ZF and PF by A, and clears CF, OF and AF. */
  public static final int FLAGS_OF_RESULT = 22;

  /** Reports a write of the register that starts at T. */
  public static final int WROTE = 23;

  /** The same, but only if its value is not the one last reported. */
  public static final int WROTE_IF_CHANGED = 24;

  private static final int KINDS = 25;

  public static final int ZERO = Register.SLOTS;
  public static final int FIRST_TEMPORARY = ZERO + 1;
  public static final int SLOT_LIMIT = 512;
  public static final int LARGEST_ACCESS = 64;
  public static final long DETAIL = 1 << 7;

  private static final int KIND_MASK = 0x7f;
  private static final int SLOT_BITS = 9;
  private static final int TARGET_AT = 8;
  private static final int A_AT = TARGET_AT + SLOT_BITS;
  private static final int B_AT = A_AT + SLOT_BITS;
  private static final int SCALE_AT = B_AT + SLOT_BITS;
  private static final int DROPPED_AT = SCALE_AT + 6;
  private static final int INSTRUCTION_AT = DROPPED_AT + 6;
  private static final int SIZE_AT = INSTRUCTION_AT + 7;

  private RecipeStep() {}

  public static long of(int kind, int target, int a, int b, int scale, int bits) {
    return kind
        | (long) target << TARGET_AT
        | (long) a << A_AT
        | (long) b << B_AT
        | (long) scale << SCALE_AT
        | (long) (Long.SIZE - bits) << DROPPED_AT;
  }

  public static long withSize(long step, int size) {
    return step | (long) size << SIZE_AT;
  }

  public static long withInstruction(long step, int instruction) {
    return step | (long) instruction << INSTRUCTION_AT;
  }

  /** Whether a step stays within the slots and its rows, which compiled recipes rely on. */
  static boolean isValid(long step, long constant) {
    return switch (kind(step)) {
      case LOAD, STORE -> isValidAccess(step);
      case READ_MASKED, WRITE_MASKED ->
          isValidAccess(step) && size(step) % (1L << scale(step)) == 0;
      case SELECT -> constant >= 0 && constant < SLOT_LIMIT;
      case WROTE, WROTE_IF_CHANGED -> Register.startsAt(target(step));
      default -> kind(step) < KINDS;
    };
  }

  private static boolean isValidAccess(long step) {
    int size = size(step);
    return size > 0 && size <= LARGEST_ACCESS && target(step) + lanes(step) <= SLOT_LIMIT;
  }

  /** How many slots an access takes. */
  public static int lanes(long step) {
    return Math.ceilDiv(size(step), Long.BYTES);
  }

  public static int kind(long step) {
    return (int) step & KIND_MASK;
  }

  public static int target(long step) {
    return (int) (step >>> TARGET_AT) & (SLOT_LIMIT - 1);
  }

  public static int a(long step) {
    return (int) (step >>> A_AT) & (SLOT_LIMIT - 1);
  }

  public static int b(long step) {
    return (int) (step >>> B_AT) & (SLOT_LIMIT - 1);
  }

  public static int scale(long step) {
    return (int) (step >>> SCALE_AT) & 63;
  }

  /** 64 minus the width of the result. */
  public static int dropped(long step) {
    return (int) (step >>> DROPPED_AT) & 63;
  }

  public static int bits(long step) {
    return Long.SIZE - dropped(step);
  }

  public static long mask(long step) {
    return -1L >>> dropped(step);
  }

  public static int instruction(long step) {
    return (int) (step >>> INSTRUCTION_AT) & 127;
  }

  public static int size(long step) {
    return (int) (step >>> SIZE_AT) & 127;
  }

  /** How many logged values a step takes. */
  public static int sites(long step) {
    return kind(step) == OBSERVE ? 1 : kind(step) == LOAD ? lanes(step) : 0;
  }

  /** Whether a step reads or writes memory. */
  public static boolean accessesMemory(long step) {
    return kind(step) >= LOAD && kind(step) <= WRITE_MASKED;
  }
}
