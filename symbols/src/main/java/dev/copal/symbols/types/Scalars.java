package dev.copal.symbols.types;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.DieNames;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.dwarf.expression.Unavailable;
import java.math.BigInteger;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Prints numbers, characters, booleans and enumerators as gdb does. */
public final class Scalars {
  private static final int ATE_BOOLEAN = 0x02;
  private static final int ATE_COMPLEX_FLOAT = 0x03;
  private static final int ATE_FLOAT = 0x04;
  private static final int ATE_SIGNED = 0x05;
  private static final int ATE_SIGNED_CHAR = 0x06;
  private static final int ATE_UNSIGNED_CHAR = 0x08;
  private static final int ATE_IMAGINARY_FLOAT = 0x09;
  private static final int ATE_DECIMAL_FLOAT = 0x0f;
  private static final int ATE_UTF = 0x10;

  private Scalars() {}

  private static int encoding(Die type) {
    return (int) type.number(At.ENCODING, 0);
  }

  public static boolean isFloat(Die type) {
    return encoding(type) == ATE_FLOAT;
  }

  /** Real, complex or decimal: none of them is passed in an integer register. */
  public static boolean isAnyFloat(Die type) {
    return switch (encoding(type)) {
      case ATE_FLOAT, ATE_COMPLEX_FLOAT, ATE_IMAGINARY_FLOAT, ATE_DECIMAL_FLOAT -> true;
      default -> false;
    };
  }

  public static boolean isSigned(Die type) {
    Die base = type.has(At.ENCODING) ? type : Types.underlying(type.type());
    return base == null || encoding(base) == ATE_SIGNED || encoding(base) == ATE_SIGNED_CHAR;
  }

  /** Whether arrays of the type, and pointers to it, are shown as text. */
  public static boolean isChar(@Nullable Die type) {
    if (type == null || type.tag() != Tag.BASE_TYPE || type.number(At.BYTE_SIZE, 0) != 1) {
      return false;
    }
    int encoding = encoding(type);
    return encoding == ATE_SIGNED_CHAR || encoding == ATE_UNSIGNED_CHAR || encoding == ATE_UTF;
  }

  public static boolean isComplex(Die type) {
    return encoding(type) == ATE_COMPLEX_FLOAT;
  }

  /**
   * Reads as many bits of a place as hold a value of the type. A {@code width} in bits includes any
   * padding.
   */
  public static BigInteger read(Die type, Location at, int width) {
    if (isFloat(type)) {
      return at.bits(0, Floats.significantBits(width, type.name()));
    } else if (isAnyFloat(type)) {
      return at.bits(0, width);
    }
    int used = (int) Math.min(width, type.number(At.BIT_SIZE, width));
    BigInteger bits = at.bits(0, Math.max(1, used));
    if (!isSigned(type)) {
      return bits;
    }
    // Older clangs give no width for a _BitInt, and do not extend its sign.
    if (!type.has(At.BIT_SIZE)
        && bits.signum() > 0
        && !bits.testBit(width - 1)
        && "_BitInt".equals(type.name())) {
      throw Unavailable.because("0x" + bits.toString(16) + " of unknown width");
    }
    return signExtend(bits, Math.max(1, used));
  }

  /** A real number, from what {@link #read} gave. */
  public static double toDouble(Die type, BigInteger bits, int width) {
    return encoding(type) == ATE_DECIMAL_FLOAT
        ? Floats.parse(Decimals.print(bits, width))
        : Floats.toDouble(bits, width, type.name());
  }

  public static String print(double value, int width) {
    long bits =
        width == Float.SIZE
            ? Float.floatToRawIntBits((float) value)
            : Double.doubleToRawLongBits(value);
    return Floats.print(BigInteger.valueOf(bits).mod(BigInteger.ONE.shiftLeft(width)), width, null);
  }

  public static BigInteger signExtend(BigInteger bits, int width) {
    return bits.testBit(width - 1) ? bits.subtract(BigInteger.ONE.shiftLeft(width)) : bits;
  }

  /** Prints what {@link #read} gave. */
  public static String print(Die type, BigInteger value, int width) {
    BigInteger bits = value.mod(BigInteger.ONE.shiftLeft(width));
    if (type.tag() == Tag.ENUMERATION_TYPE) {
      return enumerator(type, value, width);
    }
    return switch (encoding(type)) {
      case ATE_BOOLEAN -> bits.bitLength() > 1 ? bits.toString() : truth(type, bits.testBit(0));
      case ATE_DECIMAL_FLOAT ->
          width % Integer.SIZE == 0 ? Decimals.print(bits, width) : "<unknown type>";
      case ATE_FLOAT -> Floats.print(bits, width, type.name());
      case ATE_COMPLEX_FLOAT -> {
        int half = width / 2;
        String real = Floats.print(bits.mod(BigInteger.ONE.shiftLeft(half)), half, type.name());
        yield real + " + " + Floats.print(bits.shiftRight(half), half, type.name()) + "i";
      }
      case ATE_SIGNED_CHAR, ATE_UNSIGNED_CHAR, ATE_UTF ->
          value + " '" + StringPrinter.escape(bits.intValue(), width > Byte.SIZE, '\'') + "'";
      default -> value.toString();
    };
  }

  private static String truth(Die type, boolean value) {
    return !type.unit().isFortran() ? String.valueOf(value) : value ? ".TRUE." : ".FALSE.";
  }

  private static String enumerator(Die type, BigInteger value, int width) {
    long mask = width >= Long.SIZE ? -1 : (1L << width) - 1;
    long unnamed = value.longValue() & mask;
    boolean flags = true;
    var names = new StringJoiner(" | ", "(", ")");
    for (Die enumerator : type.children(Tag.ENUMERATOR)) {
      long constant = enumerator.number(At.CONST_VALUE, 0);
      boolean exact = constant == value.longValue();
      if (exact || (constant & unnamed) != 0) {
        String name = enumeratorName(type, enumerator);
        if (exact) {
          return name;
        }
        names.add(name);
        unnamed &= ~constant;
      }
      flags &= constant >= 0 && Long.bitCount(constant) <= 1;
    }
    if (!flags || value.signum() == 0) {
      return value.toString();
    }
    return (unnamed == 0 ? names : names.add("unknown: 0x" + Long.toHexString(unnamed))).toString();
  }

  /** The enumerators of a plain C++ enum belong to the scope around it. */
  public static String enumeratorName(Die type, Die enumerator) {
    String own = Objects.requireNonNullElse(enumerator.name(), "?");
    String qualified = Objects.requireNonNullElse(DieNames.qualified(enumerator, false), own);
    String inEnum = type.name() + "::" + own;
    if (type.unit().isC()) {
      return own;
    }
    return type.has(At.ENUM_CLASS) || !qualified.endsWith(inEnum)
        ? qualified
        : qualified.substring(0, qualified.length() - inEnum.length()) + own;
  }
}
