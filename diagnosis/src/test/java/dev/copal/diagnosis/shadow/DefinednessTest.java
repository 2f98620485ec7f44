package dev.copal.diagnosis.shadow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.trace.replay.Interpreter;
import dev.copal.trace.replay.RecipeStep;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.function.LongBinaryOperator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The oracle tries every value that the undefined bits could have. */
class DefinednessTest {
  private static final int A = 1;
  private static final int B = 2;

  private final Random random = new Random(16);

  @ParameterizedTest
  @ValueSource(
      ints = {
        RecipeStep.SUM,
        RecipeStep.SUBTRACT,
        RecipeStep.AND,
        RecipeStep.OR,
        RecipeStep.MULTIPLY,
        RecipeStep.SHIFT_LEFT,
        RecipeStep.SHIFT_RIGHT_SIGNED
      })
  void noBitThatCanVaryCountsAsDefined(int kind) {
    long step = RecipeStep.of(kind, 0, A, B, 0, Byte.SIZE);
    for (int round = 0; round < 2000; round++) {
      long[] values = {0, random.nextInt(256), random.nextInt(256)};
      long[] undefined = {0, sparse(), sparse()};
      long varying =
          varying(values, undefined, (a, b) -> Interpreter.compute(step, a, b, 0) & 0xff);
      long claimed = Definedness.of(step, 0, values, undefined);
      assertThat(varying & ~claimed).isZero();
      if (kind <= RecipeStep.OR) {
        assertThat(claimed).isEqualTo(varying);
      }
    }
  }

  @Test
  void aComparisonIsUndefinedExactlyIfItsOutcomeCanVary() {
    long step = RecipeStep.of(RecipeStep.FLAGS_OF_DIFFERENCE, 0, A, B, 0, Byte.SIZE);
    Map<Integer, LongBinaryOperator> conditions =
        Map.of(
            2,
            (a, b) -> a < b ? 1 : 0,
            4,
            (a, b) -> a == b ? 1 : 0,
            6,
            (a, b) -> a <= b ? 1 : 0,
            12,
            (a, b) -> (byte) a < (byte) b ? 1 : 0,
            14,
            (a, b) -> (byte) a <= (byte) b ? 1 : 0);
    for (int round = 0; round < 5000; round++) {
      long[] values = {0, random.nextInt(256), random.nextInt(256)};
      long[] undefined = {0, sparse(), sparse()};
      long flags = Definedness.of(step, 0, values, undefined);
      conditions.forEach(
          (number, holds) ->
              assertThat(Definedness.isUndefined(number, flags))
                  .as("%d of %s, %s", number, Arrays.toString(values), Arrays.toString(undefined))
                  .isEqualTo(varying(values, undefined, holds) != 0));
    }
  }

  @Test
  void aValueAddedToItselfIsShifted() {
    assertThat(
            Definedness.of(
                RecipeStep.of(RecipeStep.SUM, 0, A, A, 0, Byte.SIZE),
                0,
                new long[3],
                new long[] {0, 0x81, 0}))
        .isEqualTo(2);
  }

  private long sparse() {
    return random.longs(3, 0, 256).reduce(-1, (one, other) -> one & other);
  }

  private static long varying(long[] values, long[] undefined, LongBinaryOperator operation) {
    long bits = 0;
    for (long a : choices(values[A], undefined[A])) {
      for (long b : choices(values[B], undefined[B])) {
        bits |= operation.applyAsLong(a, b) ^ operation.applyAsLong(values[A], values[B]);
      }
    }
    return bits;
  }

  private static long[] choices(long value, long undefined) {
    return LongStream.range(0, 256).filter(other -> ((other ^ value) & ~undefined) == 0).toArray();
  }
}
