package dev.copal.symbols.types;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Prints floating-point numbers like C's {@code %g}, with enough digits to tell any two apart. */
final class Floats {
  /** The x87 format alone stores the leading bit of the significand. */
  private record Format(int exponentBits, int fractionBits, boolean explicitOne, int digits) {}

  private static final Format HALF = new Format(5, 10, false, 5);
  private static final Format BRAIN = new Format(8, 7, false, 4);
  private static final Format SINGLE = new Format(8, 23, false, 9);
  private static final Format DOUBLE = new Format(11, 52, false, 17);
  private static final Format EXTENDED = new Format(15, 64, true, 21);
  private static final Format QUAD = new Format(15, 112, false, 36);
  private static final int SMALLEST_PLAIN_EXPONENT = -4;
  private static final int ALL_DIGITS = 40;

  private Floats() {}

  /** How many bits of a type of this size hold its value: the rest of a long double is padding. */
  static int significantBits(int width, @Nullable String typeName) {
    return EXTENDED.equals(format(width, typeName))
        ? 1 + EXTENDED.exponentBits + EXTENDED.fractionBits
        : width;
  }

  private static Format format(int width, @Nullable String typeName) {
    if (width > Double.SIZE) {
      return typeName != null && typeName.contains("128") ? QUAD : EXTENDED;
    }
    Format small =
        typeName != null && (typeName.contains("bf16") || typeName.contains("bfloat"))
            ? BRAIN
            : HALF;
    return width == Double.SIZE ? DOUBLE : width == Float.SIZE ? SINGLE : small;
  }

  /** The nearest double. */
  static double toDouble(BigInteger bits, int width, @Nullable String typeName) {
    return switch (width) {
      case Float.SIZE -> Float.intBitsToFloat(bits.intValue());
      case Double.SIZE -> Double.longBitsToDouble(bits.longValue());
      default -> parse(print(bits, width, typeName, ALL_DIGITS));
    };
  }

  /** Reads what this class or {@link Decimals} has printed. */
  static double parse(String text) {
    return text.matches("-?\\d.*")
        ? Double.parseDouble(text)
        : text.matches("(?i)-?inf.*")
            ? (text.startsWith("-") ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY)
            : Double.NaN;
  }

  static String print(BigInteger bits, int width, @Nullable String typeName) {
    return print(bits, width, typeName, format(width, typeName).digits);
  }

  private static String print(BigInteger bits, int width, @Nullable String typeName, int digits) {
    Format format = format(width, typeName);
    String sign = bits.testBit(format.exponentBits + format.fractionBits) ? "-" : "";
    int allOnes = (1 << format.exponentBits) - 1;
    int exponent = bits.shiftRight(format.fractionBits).intValue() & allOnes;
    BigInteger fraction = bits.mod(BigInteger.ONE.shiftLeft(format.fractionBits));
    int point = format.fractionBits - (format.explicitOne ? 1 : 0);
    if (format.explicitOne && fraction.testBit(point) != (exponent != 0)) {
      return "<invalid float value>";
    }
    if (exponent == allOnes) {
      return sign
          + (fraction.clearBit(point).signum() == 0
              ? "inf"
              : "nan(0x" + fraction.toString(16) + ")");
    }
    var significand =
        new BigDecimal(exponent == 0 || format.explicitOne ? fraction : fraction.setBit(point));
    int power = Math.max(exponent, 1) - allOnes / 2 - point;
    var scale = new BigDecimal(BigInteger.ONE.shiftLeft(Math.abs(power)));
    var rounding = new MathContext(digits, RoundingMode.HALF_EVEN);
    BigDecimal value =
        power < 0 ? significand.divide(scale, rounding) : significand.multiply(scale, rounding);
    return sign + general(value.stripTrailingZeros(), digits);
  }

  private static String general(BigDecimal value, int digits) {
    int exponent = value.precision() - value.scale() - 1;
    return exponent >= SMALLEST_PLAIN_EXPONENT && exponent < digits
        ? value.toPlainString()
        : value.scaleByPowerOfTen(-exponent).toPlainString()
            + String.format(Locale.ROOT, "e%+03d", exponent);
  }
}
