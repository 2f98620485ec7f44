package dev.copal.symbols.eval;

import dev.copal.symbols.containers.Containers;
import dev.copal.symbols.containers.Contents;
import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.types.Type;
import dev.copal.symbols.values.ArrayShape;
import dev.copal.symbols.values.DataType;
import dev.copal.symbols.values.DataType.Builtin;
import dev.copal.symbols.values.Value;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Comparator;
import java.util.Set;

/** C's operators and casts, on numbers and pointers. */
final class Arithmetic {
  private static final Set<String> COMPARISONS = Set.of("==", "!=", "<", ">", "<=", ">=");

  private Arithmetic() {}

  static boolean isComparison(String operator) {
    return COMPARISONS.contains(operator);
  }

  /**
   * A value as an operand: an array or a function is its address, and a smart pointer a plain one.
   */
  static Value scalar(Value given) {
    Value value = given.plain();
    return switch (value.kind()) {
      case INTEGER, REAL, POINTER -> value;
      case ARRAY -> addressOf(ArrayShape.of(value).first());
      case CODE -> addressOf(value);
      case VOID -> throw new BadExpression("a value has no known type; cast it to one");
      default ->
          switch (Containers.of(value)) {
            case Contents.Owned owned -> owned.pointer();
            case Contents.Held held -> scalar(Access.inside(held));
            case null, default ->
                throw new BadExpression("a value of type " + value.typeName() + " is not a number");
          };
    };
  }

  static Value addressOf(Value value) {
    if (value.location() instanceof Location.Missing(Unavailable reason)) {
      throw reason;
    } else if (value.bitField() != null) {
      throw new BadExpression("a bit field has no address");
    }
    long address = value.address().orElseThrow(() -> Unavailable.because("not in memory"));
    return integer(new DataType.PointerTo(value.type()), BigInteger.valueOf(address), value);
  }

  static boolean isTrue(Value given) {
    Value value = given.plain();
    return (value.kind() == Value.Kind.STRUCTURE
            && Containers.of(value) instanceof Contents.Held held)
        ? held.value() != null
        : scalar(value).real() != 0;
  }

  static Value truth(boolean holds, Value near) {
    return integer(Builtin.BOOL, holds ? BigInteger.ONE : BigInteger.ZERO, near);
  }

  static Value unary(String operator, Value value) {
    if (value.kind() == Value.Kind.POINTER
        || (value.kind() == Value.Kind.REAL && operator.equals("~"))) {
      throw unfit(operator, value);
    }
    Builtin type = promoted(value);
    return switch (operator) {
      case "+" -> cast(type, value);
      case "~" -> integer(type, value.integer().not(), value);
      default ->
          value.kind() == Value.Kind.REAL
              ? real(type, -value.real(), value)
              : integer(type, value.integer().negate(), value);
    };
  }

  static Value binary(String operator, Value left, Value right) {
    if (!isComparison(operator)
        && (left.kind() == Value.Kind.POINTER || right.kind() == Value.Kind.POINTER)) {
      return onPointers(operator, left, right);
    }
    boolean shifts = operator.equals("<<") || operator.equals(">>");
    Builtin type = shifts ? promoted(left) : common(promoted(left), promoted(right));
    if (left.kind() == Value.Kind.REAL || right.kind() == Value.Kind.REAL) {
      return onReals(operator, type, left, right);
    }
    BigInteger a = cast(type, left).integer();
    BigInteger b = shifts ? right.integer() : cast(type, right).integer();
    if (isComparison(operator)) {
      return truth(holds(operator, a.compareTo(b)), left);
    } else if (b.signum() == 0 && (operator.equals("/") || operator.equals("%"))) {
      throw Unavailable.because("division by zero");
    } else if (shifts
        && (b.signum() < 0
            || b.compareTo(BigInteger.valueOf((long) type.size() * Byte.SIZE)) >= 0)) {
      throw Unavailable.because("shift out of range");
    }
    return integer(
        type,
        switch (operator) {
          case "+" -> a.add(b);
          case "-" -> a.subtract(b);
          case "*" -> a.multiply(b);
          case "/" -> a.divide(b);
          case "%" -> a.remainder(b);
          case "&" -> a.and(b);
          case "|" -> a.or(b);
          case "^" -> a.xor(b);
          case "<<" -> a.shiftLeft(b.intValue());
          default -> a.shiftRight(b.intValue());
        },
        left);
  }

  /** Whether a comparison holds, given how the left side compares with the right. */
  static boolean holds(String operator, int order) {
    return operator.equals("!=")
        ? order != 0
        : operator.contains(order < 0 ? "<" : order > 0 ? ">" : "=")
            && (order == 0 || !operator.equals("=="));
  }

  /** Converts a number or a pointer to another such type. */
  static Value cast(DataType type, Value value) {
    Value shape = value.other(type, value.location());
    if (shape.kind() == Value.Kind.REAL) {
      return real(
          shape.size() == Float.BYTES ? Builtin.FLOAT : Builtin.DOUBLE, value.real(), value);
    } else if (type.equals(Builtin.BOOL)) {
      return truth(isTrue(value), value);
    } else if (value.kind() == Value.Kind.REAL && !Double.isFinite(value.real())) {
      throw Unavailable.because("not finite");
    }
    return integer(
        type,
        value.kind() == Value.Kind.REAL
            ? new BigDecimal(value.real()).toBigInteger()
            : value.integer(),
        value);
  }

  static BigInteger bitsOf(double number, Builtin type) {
    return BigInteger.valueOf(
        type.size() == Float.BYTES
            ? Float.floatToRawIntBits((float) number)
            : Double.doubleToRawLongBits(number));
  }

  /** Whoever reads it takes as many bits as its type has, so it wraps as in C. */
  static Value integer(DataType type, BigInteger number, Value near) {
    return Value.computed(type, number, near.frame());
  }

  private static Value real(Builtin type, double number, Value near) {
    return integer(type, bitsOf(number, type), near);
  }

  private static Value onReals(String operator, Builtin type, Value left, Value right) {
    double a = left.real();
    double b = right.real();
    if (isComparison(operator)) {
      return truth(
          (Double.isNaN(a) || Double.isNaN(b))
              ? operator.equals("!=")
              : holds(operator, a < b ? -1 : a > b ? 1 : 0),
          left);
    }
    return real(
        type,
        switch (operator) {
          case "+" -> a + b;
          case "-" -> a - b;
          case "*" -> a * b;
          case "/" -> a / b;
          default -> throw unfit(operator, left.kind() == Value.Kind.REAL ? left : right);
        },
        left);
  }

  private static Value onPointers(String operator, Value left, Value right) {
    Value pointer = left.kind() == Value.Kind.POINTER ? left : right;
    Value other = left.kind() == Value.Kind.POINTER ? right : left;
    boolean subtracts = operator.equals("-") && left.kind() == Value.Kind.POINTER;
    if (subtracts && other.kind() == Value.Kind.POINTER) {
      return integer(
          Builtin.LONG, left.integer().subtract(right.integer()).divide(stride(pointer)), left);
    } else if (other.kind() != Value.Kind.INTEGER || !(subtracts || operator.equals("+"))) {
      throw unfit(operator, pointer);
    }
    BigInteger distance = other.integer().multiply(stride(pointer));
    return integer(
        pointer.type(), pointer.integer().add(subtracts ? distance.negate() : distance), left);
  }

  /** As in GNU C, a pointer to void or to code counts bytes. */
  static BigInteger stride(Value pointer) {
    Value target = pointer.target();
    if (target.kind() == Value.Kind.STRUCTURE
        && target.size() == 0
        && target.definition().has(At.DECLARATION)) {
      throw new BadExpression("the size of " + target.typeName() + " is not known");
    }
    return BigInteger.valueOf(Math.max(1, target.size()));
  }

  private static Builtin promoted(Value value) {
    if (value.kind() == Value.Kind.REAL) {
      return value.size() <= Float.BYTES ? Builtin.FLOAT : Builtin.DOUBLE;
    }
    int width = value.width();
    if (width > Long.SIZE) {
      return BuiltinTypes.integer(
          value.isSigned() ? "__int128" : "unsigned __int128", 2 * Long.BYTES, value.isSigned());
    } else if (width > Integer.SIZE) {
      return value.isSigned() ? Builtin.LONG : Builtin.UNSIGNED_LONG;
    }
    return width < Integer.SIZE || value.isSigned() ? Builtin.INT : Builtin.UNSIGNED;
  }

  private static Builtin common(Builtin one, Builtin other) {
    Comparator<Builtin> rank =
        Comparator.<Builtin, Boolean>comparing(type -> type.encoding() == Type.Encoding.FLOAT)
            .thenComparingInt(Builtin::size)
            .thenComparing(type -> type.encoding() == Type.Encoding.UNSIGNED);
    return rank.compare(one, other) >= 0 ? one : other;
  }

  private static BadExpression unfit(String operator, Value value) {
    return new BadExpression(
        operator + " cannot be used so on a value of type " + value.typeName());
  }
}
