package dev.copal.diagnosis.shadow;

import dev.copal.trace.replay.Interpreter;
import dev.copal.trace.replay.RecipeStep;

/**
 * How a step's result gets its tag. Tags add, subtract and scale as the values do. So the
 * difference of two pointers into one object has none, and {@code new + (p - old)} has that of
 * {@code new}. Any other operation scrambles them: its result is then no object's, nor is anything
 * that it is added to.
 */
final class Tags {
  /** Odd, so that only 0 is scrambled to 0. */
  static final int SCRAMBLER = 0x9e3779b1;

  /** Pointers are aligned by clearing these bits, and marked by setting them. */
  private static final long SPARE_BITS = 0xffff00000000003fL;

  private static final long LARGEST_FIELD = 0xffff;

  /** What a step does with tags. */
  enum Rule {
    /** Its own operation, on the tags and without its constant. */
    LINEAR,
    /** Its own operation, on the tags and with its constant. */
    ALIKE,
    KEEP,
    NEGATE,
    DROP,
    SCRAMBLE
  }

  private Tags() {}

  /** Of a step that only computes. */
  static Rule ruleOf(long step, long constant) {
    boolean byConstant = RecipeStep.b(step) == RecipeStep.ZERO;
    return switch (RecipeStep.kind(step)) {
      case RecipeStep.SUM, RecipeStep.SUBTRACT -> Rule.LINEAR;
      case RecipeStep.SIGN_EXTEND, RecipeStep.MERGE, RecipeStep.SELECT -> Rule.ALIKE;
      case RecipeStep.MULTIPLY -> byConstant ? Rule.ALIKE : Rule.SCRAMBLE;
      case RecipeStep.AND ->
          !byConstant
              ? Rule.SCRAMBLE
              : (constant | SPARE_BITS) == -1
                  ? Rule.KEEP
                  : (constant & ~LARGEST_FIELD) == 0 ? Rule.DROP : Rule.SCRAMBLE;
      case RecipeStep.OR, RecipeStep.XOR ->
          !byConstant
              ? Rule.SCRAMBLE
              : (constant & ~SPARE_BITS) == 0
                  ? Rule.KEEP
                  : constant == -1 && RecipeStep.kind(step) == RecipeStep.XOR
                      ? Rule.NEGATE
                      : Rule.SCRAMBLE;
      default -> Rule.SCRAMBLE;
    };
  }

  static long of(long step, long constant, long[] slots) {
    long a = slots[ShadowSlots.TAGS + RecipeStep.a(step)];
    long b = slots[ShadowSlots.TAGS + RecipeStep.b(step)];
    return RecipeStep.mask(step)
        & switch (ruleOf(step, constant)) {
          case LINEAR -> Interpreter.compute(step, a, b, 0);
          case ALIKE ->
              RecipeStep.kind(step) != RecipeStep.SELECT
                  ? Interpreter.compute(step, a, b, constant)
                  : slots[(int) constant] != 0 ? a : b;
          case KEEP -> a;
          case NEGATE -> -a;
          case DROP -> 0;
          case SCRAMBLE -> (a + b) * SCRAMBLER;
        };
  }
}
