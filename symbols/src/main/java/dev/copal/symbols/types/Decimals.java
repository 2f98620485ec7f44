package dev.copal.symbols.types;

import java.math.BigDecimal;
import java.math.BigInteger;

/** Prints IEEE 754 decimal numbers, in the encoding with a binary significand that x86-64 uses. */
final class Decimals {
  private static final int INFINITY = 0b11110;
  private static final int NAN = 0b11111;

  private Decimals() {}

  static String print(BigInteger bits, int width) {
    int exponentBits = width / 16 + 6;
    int digits = 9 * width / 32 - 2;
    int bias = (3 << (width / 16 + 3)) + digits - 2;
    String sign = bits.testBit(width - 1) ? "-" : "";
    int top = bits.shiftRight(width - 6).intValue() & NAN;
    if (top >= INFINITY) {
      return sign + (top == NAN ? "NaN" : "Infinity");
    }
    // After the bits 11, the exponent comes two bits later, and the significand starts with an
    // unstored 100.
    boolean large = top >> 3 == 3;
    int stored = width - 1 - exponentBits - (large ? 2 : 0);
    BigInteger significand = bits.mod(BigInteger.ONE.shiftLeft(stored));
    significand = large ? significand.setBit(stored + 2) : significand;
    int exponent = bits.shiftRight(stored).intValue() & ((1 << exponentBits) - 1);
    boolean canonical = significand.compareTo(BigInteger.TEN.pow(digits)) < 0;
    return sign + new BigDecimal(canonical ? significand : BigInteger.ZERO, bias - exponent);
  }
}
