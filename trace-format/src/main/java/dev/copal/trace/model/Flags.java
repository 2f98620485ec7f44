package dev.copal.trace.model;

/** The arithmetic flags, from operands that are shifted up so that their sign is bit 63. */
public final class Flags {
  public static final long CARRY = 1;
  public static final long PARITY = 1 << 2;
  public static final long ADJUST = 1 << 4;
  public static final long ZERO = 1 << 6;
  public static final long SIGN = 1 << 7;
  public static final long OVERFLOW = 1 << 11;
  public static final long ARITHMETIC = CARRY | PARITY | ADJUST | ZERO | SIGN | OVERFLOW;

  /** Not arithmetic: while it is set, the CPU traps after each instruction. */
  public static final long TRAP = 1 << 8;

  private Flags() {}

  public static long ofSum(long a, long b, int shift) {
    long result = a + b;
    return ofResult(result, shift)
        | (Long.compareUnsigned(result, a) < 0 ? CARRY : 0)
        | (((a ^ b ^ result) >>> shift) & ADJUST)
        | (((a ^ result) & (b ^ result)) < 0 ? OVERFLOW : 0);
  }

  public static long ofDifference(long a, long b, int shift) {
    long result = a - b;
    return ofResult(result, shift)
        | (Long.compareUnsigned(a, b) < 0 ? CARRY : 0)
        | (((a ^ b ^ result) >>> shift) & ADJUST)
        | (((a ^ b) & (a ^ result)) < 0 ? OVERFLOW : 0);
  }

  public static long ofResult(long result, int shift) {
    return (result == 0 ? ZERO : 0)
        | (result < 0 ? SIGN : 0)
        | ((Long.bitCount((result >>> shift) & 0xff) & 1) == 0 ? PARITY : 0);
  }
}
