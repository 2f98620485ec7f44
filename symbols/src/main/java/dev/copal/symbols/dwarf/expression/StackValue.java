package dev.copal.symbols.dwarf.expression;

import dev.copal.symbols.types.Scalars;
import java.math.BigDecimal;
import java.math.BigInteger;

/** A number on the stack of a DWARF expression. Integers are kept in the range of their type. */
record StackValue(BigInteger bits, Type type) {
  enum Kind {
    /** An address-sized integer, which is signed except in a remainder. */
    GENERIC,
    SIGNED,
    UNSIGNED,
    FLOAT
  }

  record Type(Kind kind, int width) {
    static final Type GENERIC = new Type(Kind.GENERIC, Long.SIZE);

    StackValue wrap(BigInteger value) {
      BigInteger low = value.mod(BigInteger.ONE.shiftLeft(width));
      boolean signed = kind == Kind.SIGNED || kind == Kind.GENERIC;
      return new StackValue(signed ? Scalars.signExtend(low, width) : low, this);
    }

    StackValue wrap(double value) {
      return switch (width) {
        case Float.SIZE -> wrap(BigInteger.valueOf(Float.floatToRawIntBits((float) value)));
        case Double.SIZE -> wrap(BigInteger.valueOf(Double.doubleToRawLongBits(value)));
        default -> throw Unavailable.optimizedOut();
      };
    }
  }

  static StackValue of(long value) {
    return new StackValue(BigInteger.valueOf(value), Type.GENERIC);
  }

  long asLong() {
    return bits.longValue();
  }

  private boolean isFloat() {
    return type.kind == Kind.FLOAT;
  }

  private double asDouble() {
    return switch (type.width) {
      case Float.SIZE -> Float.intBitsToFloat(bits.intValue());
      case Double.SIZE -> Double.longBitsToDouble(bits.longValue());
      default -> throw Unavailable.optimizedOut();
    };
  }

  private BigInteger unsigned() {
    return bits.mod(BigInteger.ONE.shiftLeft(type.width));
  }

  StackValue convert(Type target) {
    if (target.kind == Kind.FLOAT) {
      return target.wrap(isFloat() ? asDouble() : bits.doubleValue());
    } else if (!isFloat()) {
      return target.wrap(bits);
    } else if (!Double.isFinite(asDouble())) {
      throw Unavailable.optimizedOut();
    }
    return target.wrap(new BigDecimal(asDouble()).toBigInteger());
  }

  StackValue unary(int op) {
    return switch (op) {
      case Op.ABS -> isFloat() ? type.wrap(Math.abs(asDouble())) : type.wrap(bits.abs());
      case Op.NEG -> isFloat() ? type.wrap(-asDouble()) : type.wrap(bits.negate());
      default -> type.wrap(bits.not());
    };
  }

  StackValue binary(int op, StackValue right) {
    if (op >= Op.EQ && op <= Op.NE) {
      return of(compare(op, right) ? 1 : 0);
    } else if (isFloat()) {
      return type.wrap(
          switch (op) {
            case Op.PLUS -> asDouble() + right.asDouble();
            case Op.MINUS -> asDouble() - right.asDouble();
            case Op.MUL -> asDouble() * right.asDouble();
            case Op.DIV -> asDouble() / right.asDouble();
            default -> throw Unavailable.optimizedOut();
          });
    } else if ((op == Op.DIV || op == Op.MOD) && right.bits.signum() == 0) {
      throw Unavailable.optimizedOut();
    }
    int shift = right.unsigned().min(BigInteger.valueOf(type.width)).intValue();
    return type.wrap(
        switch (op) {
          case Op.AND -> bits.and(right.bits);
          case Op.OR -> bits.or(right.bits);
          case Op.XOR -> bits.xor(right.bits);
          case Op.PLUS -> bits.add(right.bits);
          case Op.MINUS -> bits.subtract(right.bits);
          case Op.MUL -> bits.multiply(right.bits);
          case Op.DIV -> bits.divide(right.bits);
          case Op.MOD ->
              type.kind == Kind.GENERIC
                  ? unsigned().mod(right.unsigned())
                  : bits.remainder(right.bits);
          case Op.SHL -> bits.shiftLeft(shift);
          case Op.SHR -> unsigned().shiftRight(shift);
          default -> Scalars.signExtend(unsigned(), type.width).shiftRight(shift);
        });
  }

  private boolean compare(int op, StackValue right) {
    double left = isFloat() ? asDouble() : bits.compareTo(right.bits);
    double other = isFloat() ? right.asDouble() : 0;
    return switch (op) {
      case Op.EQ -> left == other;
      case Op.GE -> left >= other;
      case Op.GT -> left > other;
      case Op.LE -> left <= other;
      case Op.LT -> left < other;
      default -> left != other;
    };
  }
}
