package dev.copal.system.oracle;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.SplittableRandom;

/** Seeded choices, with values that lean towards edge cases. */
final class Dice {
  private static final double[] REALS = {
    0.0,
    -0.0,
    1,
    -1,
    0.5,
    2.5,
    1e-40,
    1e-310,
    3e9,
    1e19,
    1e38,
    1e308,
    Math.PI,
    Double.NaN,
    Double.POSITIVE_INFINITY,
    Double.NEGATIVE_INFINITY
  };

  private final SplittableRandom random;

  Dice(long seed) {
    random = new SplittableRandom(seed);
  }

  int below(int limit) {
    return random.nextInt(limit);
  }

  /** From {@code -limit} to just below {@code limit}. */
  int around(int limit) {
    return random.nextInt(-limit, limit);
  }

  boolean percent(int chance) {
    return below(100) < chance;
  }

  int oneOf(int... choices) {
    return choices[below(choices.length)];
  }

  <T> T oneOf(List<T> choices) {
    return choices.get(below(choices.size()));
  }

  long bits() {
    return random.nextLong();
  }

  long integer() {
    return switch (below(6)) {
      case 0 -> around(3);
      case 1 -> shiftCount();
      case 2 -> (1L << oneOf(7, 8, 15, 16, 31, 32, 63)) + around(2);
      case 3 -> -(1L << oneOf(7, 15, 31, 63)) + around(2);
      case 4 -> bits() >> below(Long.SIZE);
      default -> bits();
    };
  }

  int shiftCount() {
    return percent(30)
        ? below(256)
        : oneOf(0, 0, 1, 1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 128, 255);
  }

  /** Integers, floats and doubles, in a multiple of 8 bytes. */
  byte[] data(int size) {
    ByteBuffer data = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    while (data.hasRemaining()) {
      switch (below(4)) {
        case 0 -> data.putDouble(real());
        case 1 -> data.putFloat((float) real()).putFloat((float) real());
        default -> data.putLong(integer());
      }
    }
    return data.array();
  }

  private double real() {
    return percent(50) ? REALS[below(REALS.length)] : random.nextGaussian() * 100;
  }
}
