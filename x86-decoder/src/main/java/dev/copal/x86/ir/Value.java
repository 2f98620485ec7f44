package dev.copal.x86.ir;

/**
 * An expression with a 64-bit value. Narrower operations are written with {@link Truncate}, {@link
 * SignExtend} and {@link Merge}: {@code add eax, ebx} writes {@code u32((rax + rbx))} to {@code
 * rax}.
 */
public sealed interface Value {
  /** Shifts take their count modulo 64. */
  enum Operator {
    ADD,
    SUBTRACT,
    AND,
    OR,
    XOR,
    MULTIPLY,
    MULTIPLY_HIGH,
    MULTIPLY_HIGH_SIGNED,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    SHIFT_RIGHT_SIGNED
  }

  record Constant(long value) implements Value {
    public static final Constant ZERO = new Constant(0);
  }

  /**
   * A lane, that is 64 bits, of a register, as the instruction's earlier statements have left it.
   */
  record Lane(Reg register, int lane) implements Value {}

  /** Set once, by an earlier statement of the same instruction. */
  record Temporary(int number) implements Value {}

  record Binary(Operator operator, Value left, Value right) implements Value {}

  /** The low bits, zero-extended. */
  record Truncate(Value value, int bits) implements Value {}

  record SignExtend(Value value, int bits) implements Value {}

  /** The low bits, rotated among themselves and zero-extended. */
  record RotateLeft(Value value, Value count, int bits) implements Value {}

  /** {@code base}, with the bits of {@code mask} taken from {@code inserted << shift}. */
  record Merge(Value base, Value inserted, int shift, long mask) implements Value {}

  record Select(Value condition, Value ifNonZero, Value ifZero) implements Value {}

  /** An address, without its segment's base. */
  record Offset(Address address) implements Value {}

  /**
   * An opaque result: whatever a register's lane holds after the instruction. The IR does not say
   * how it is computed, so a recorder has to log it.
   */
  record Result(Reg register, int lane) implements Value {}

  /** 1 if a condition, numbered as in {@code jcc}, holds before the instruction; else 0. */
  record Condition(int code) implements Value {}

  default Value apply(Operator operator, Value right) {
    return new Binary(operator, this, right);
  }

  default Value apply(Operator operator, long right) {
    return new Binary(operator, this, new Constant(right));
  }

  default Value truncate(int bits) {
    if (bits >= Long.SIZE) {
      return this;
    }
    return this instanceof Constant(long value)
        ? new Constant(value & ((1L << bits) - 1))
        : new Truncate(this, bits);
  }

  default Value signExtend(int bits) {
    return bits >= Long.SIZE ? this : new SignExtend(this, bits);
  }
}
