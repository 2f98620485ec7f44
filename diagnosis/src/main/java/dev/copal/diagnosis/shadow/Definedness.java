package dev.copal.diagnosis.shadow;

import dev.copal.trace.model.Flags;
import dev.copal.trace.replay.Interpreter;
import dev.copal.trace.replay.RecipeStep;

/**
 * Which bits of a step's result are undefined, given those of its operands. The rules are Seward
 * and Nethercote's, from "Using Valgrind to detect undefined value errors with bit-precision".
 */
final class Definedness {
  /**
   * A comparison can decide these conditions though it leaves some of their flags undefined. They
   * mark that it has.
   */
  private static final long DECIDED_BELOW_OR_EQUAL = 1L << 60;

  private static final long DECIDED_LESS = 1L << 61;
  private static final long DECIDED_LESS_OR_EQUAL = 1L << 62;

  /**
   * For each pair of conditions, as {@code jcc} numbers them: the flags that it tests, and its
   * mark.
   */
  private static final long[][] CONDITIONS = {
    {Flags.OVERFLOW, 0},
    {Flags.CARRY, 0},
    {Flags.ZERO, 0},
    {Flags.CARRY | Flags.ZERO, DECIDED_BELOW_OR_EQUAL},
    {Flags.SIGN, 0},
    {Flags.PARITY, 0},
    {Flags.SIGN | Flags.OVERFLOW, DECIDED_LESS},
    {Flags.SIGN | Flags.OVERFLOW | Flags.ZERO, DECIDED_LESS_OR_EQUAL}
  };

  private Definedness() {}

  static boolean isUndefined(int condition, long undefinedFlags) {
    return (undefinedFlags & CONDITIONS[condition / 2][0]) != 0
        && (undefinedFlags & CONDITIONS[condition / 2][1]) == 0;
  }

  static long of(long step, long constant, long[] values, long[] undefined) {
    long ua = undefined[RecipeStep.a(step)];
    long ub = undefined[RecipeStep.b(step)];
    long a = values[RecipeStep.a(step)];
    long b = values[RecipeStep.b(step)];
    long right = b + constant;
    boolean same = RecipeStep.a(step) == RecipeStep.b(step);
    int kind = RecipeStep.kind(step);
    if (kind == RecipeStep.SELECT) {
      return RecipeStep.mask(step)
          & (undefined[(int) constant] != 0
              ? ua | ub | (a ^ b)
              : values[(int) constant] != 0 ? ua : ub);
    } else if ((ua | ub) == 0) {
      return 0;
    }
    int scale = RecipeStep.scale(step);
    int unused = RecipeStep.dropped(step);
    return switch (kind) {
      case RecipeStep.FLAGS_OF_RESULT -> flagsOfResult(a << unused, ua << unused);
      case RecipeStep.FLAGS_OF_SUM ->
          same
              ? flagsOfResult(a << 1 << unused, ua << 1 << unused)
                  | (ua << unused < 0 ? Flags.CARRY | Flags.OVERFLOW : 0)
              : flagsOfSum((a + right) << unused, sum(a, ua, right, ub) << unused);
      case RecipeStep.FLAGS_OF_DIFFERENCE ->
          same ? 0 : flagsOfDifference(a << unused, ua << unused, right << unused, ub << unused);
      default ->
          RecipeStep.mask(step)
              & switch (kind) {
                case RecipeStep.SUM ->
                    sum(
                        a + (b << scale),
                        same && scale == 0 ? ua << 1 : sum(a, ua, b << scale, ub << scale),
                        constant,
                        0);
                case RecipeStep.SUBTRACT -> same ? 0 : difference(a, ua, right, ub);
                case RecipeStep.AND -> (ua | ub) & (a | ua) & (right | ub);
                case RecipeStep.OR -> (ua | ub) & (~a | ua) & (~right | ub);
                // Compilers set a bit field with old ^ ((old ^ new) & mask), in which the undefined
                // bits cancel.
                case RecipeStep.XOR -> ua ^ ub;
                case RecipeStep.MULTIPLY ->
                    (a | ua) == 0 || (right | ub) == 0 ? 0 : ua | ub | -(ua | ub);
                case RecipeStep.MULTIPLY_HIGH, RecipeStep.MULTIPLY_HIGH_SIGNED -> -1;
                case RecipeStep.SIGN_EXTEND, RecipeStep.MERGE ->
                    Interpreter.compute(step, ua, ub, constant);
                default ->
                    (ub & (Long.SIZE - 1)) != 0 ? -1 : Interpreter.compute(step, ua, b, constant);
              };
    };
  }

  /**
   * A bit is defined if it is the same in the least and in the greatest sum that the operands
   * allow.
   */
  private static long sum(long a, long ua, long b, long ub) {
    return ua | ub | (((a & ~ua) + (b & ~ub)) ^ ((a | ua) + (b | ub)));
  }

  private static long difference(long a, long ua, long b, long ub) {
    return ua | ub | (((a & ~ua) - (b | ub)) ^ ((a | ua) - (b & ~ub)));
  }

  /** Here and below, the operands are shifted to the top of their words. */
  private static long flagsOfResult(long result, long undefined) {
    if (undefined == 0) {
      return 0;
    }
    long ones = result & ~undefined;
    return Flags.PARITY
        | (ones == 0 ? Flags.ZERO : 0)
        | (undefined < 0 ? Flags.SIGN : 0)
        | (ones < 0 ? DECIDED_LESS_OR_EQUAL : 0);
  }

  private static long flagsOfSum(long result, long undefined) {
    return flagsOfResult(result, undefined) | (undefined < 0 ? Flags.CARRY | Flags.OVERFLOW : 0);
  }

  private static long flagsOfDifference(long a, long ua, long b, long ub) {
    if ((ua | ub) == 0) {
      return 0;
    }
    long flags = Flags.PARITY | (((a ^ b) & ~(ua | ub)) == 0 ? Flags.ZERO : 0);
    flags |= difference(a, ua, b, ub) < 0 ? Flags.SIGN | Flags.OVERFLOW : 0;
    flags |= decides(a, ua, b, ub, 0) ? 0 : Flags.CARRY;
    flags |= decides(a, ua, b, ub, 1) ? DECIDED_BELOW_OR_EQUAL : 0;
    // With the sign flipped, signed order is unsigned order.
    flags |= decides(a ^ Long.MIN_VALUE, ua, b ^ Long.MIN_VALUE, ub, 0) ? DECIDED_LESS : 0;
    return flags
        | (decides(a ^ Long.MIN_VALUE, ua, b ^ Long.MIN_VALUE, ub, 1) ? DECIDED_LESS_OR_EQUAL : 0);
  }

  /**
   * Whether an unsigned comparison is below {@code bound} for all values that the operands could
   * have, or for none.
   */
  private static boolean decides(long a, long ua, long b, long ub, int bound) {
    return (Long.compareUnsigned(a | ua, b & ~ub) < bound)
        == (Long.compareUnsigned(a & ~ua, b | ub) < bound);
  }
}
