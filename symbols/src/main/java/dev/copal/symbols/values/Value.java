package dev.copal.symbols.values;

import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.dwarf.Unit;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.dwarf.expression.FrameState;
import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.types.Scalars;
import dev.copal.symbols.types.Type;
import dev.copal.symbols.types.Types;
import java.math.BigInteger;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A value of some type at some place. Making one reads nothing. Whatever reads it throws {@link
 * Unavailable} if the bytes cannot be had.
 *
 * @param bitField null unless it is one. Its location is then that of the byte from which the bits
 *     are counted.
 */
public record Value(
    DataType type, Location location, EvaluationContext frame, @Nullable BitField bitField) {
  private static final int MAX_SCALAR_BYTES = 32;

  /** What can be done with a value. An integer may be a character, a boolean or an enumeration. */
  public enum Kind {
    VOID,
    INTEGER,
    REAL,
    COMPLEX,
    POINTER,
    REFERENCE,
    ARRAY,
    STRUCTURE,
    FORTRAN_STRING,
    CODE,
    OTHER
  }

  /** Some bits, the first of which is {@code offset} bits into a byte. */
  public record BitField(int offset, int width) {}

  public static Value of(@Nullable Die type, Location location, EvaluationContext frame) {
    return new Value(DataType.of(type), location, frame, null);
  }

  /** A result that is stored nowhere. */
  public static Value computed(DataType type, BigInteger bits, EvaluationContext frame) {
    return new Value(
        type, new Location.Bits(bits, (long) MAX_SCALAR_BYTES * Byte.SIZE), frame, null);
  }

  /** Another value in the same frame. */
  public Value other(DataType otherType, Location at) {
    return new Value(otherType, at, frame, null);
  }

  public Value inMemory(DataType otherType, long address) {
    return other(otherType, frame.memory(address));
  }

  public Value withBits(long offset, int width) {
    return new Value(
        type, location.plus(offset >> 3), frame, new BitField((int) offset & 7, width));
  }

  public Kind kind() {
    return switch (type) {
      case DataType.Builtin builtin ->
          builtin.encoding() == Type.Encoding.FLOAT ? Kind.REAL : Kind.INTEGER;
      case DataType.PointerTo _ -> Kind.POINTER;
      case DataType.ArrayOf _ -> Kind.ARRAY;
      case DataType.Code _ -> Kind.CODE;
      case DataType.Declared _ -> kindOf(type.underlying());
    };
  }

  private static Kind kindOf(@Nullable Die die) {
    if (die == null) {
      return Kind.VOID;
    }
    return switch (die.tag()) {
      case Tag.BASE_TYPE, Tag.ENUMERATION_TYPE ->
          Scalars.isComplex(die)
              ? Kind.COMPLEX
              : Scalars.isAnyFloat(die) ? Kind.REAL : Kind.INTEGER;
      case Tag.POINTER_TYPE, Tag.UNSPECIFIED_TYPE -> Kind.POINTER;
      case Tag.REFERENCE_TYPE, Tag.RVALUE_REFERENCE_TYPE -> Kind.REFERENCE;
      case Tag.ARRAY_TYPE -> Kind.ARRAY;
      case Tag.STRUCTURE_TYPE, Tag.CLASS_TYPE, Tag.UNION_TYPE -> Kind.STRUCTURE;
      case Tag.STRING_TYPE -> Kind.FORTRAN_STRING;
      // Go describes a variable that holds a function by the function's type.
      case Tag.SUBROUTINE_TYPE -> die.unit().isGo() ? Kind.POINTER : Kind.CODE;
      default -> Kind.OTHER;
    };
  }

  /** In bytes; 0 if unknown. For a bit field, the bytes that it touches. */
  public long size() {
    return bitField != null
        ? Math.ceilDiv(bitField.offset + bitField.width, Byte.SIZE)
        : type.sizeIn(frame.about(location));
  }

  public String typeName() {
    return type.nameIn(frame.about(location));
  }

  public OptionalLong address() {
    return location.inMemory();
  }

  /** The entry of its type, which is fully described if any unit does so. It must have one. */
  public Die definition() {
    Die die = type.underlying();
    if (die == null) {
      throw Unavailable.because("unknown type");
    }
    return frame.definitionOf(die);
  }

  /** Whether its type was declared in a language. */
  public boolean isIn(Predicate<Unit> language) {
    Die die = type.underlying();
    return type instanceof DataType.ArrayOf array
        ? other(array.element(), location).isIn(language)
        : die != null && language.test(die.unit());
  }

  public boolean isSigned() {
    return (type instanceof DataType.Builtin builtin
            ? builtin.encoding()
            : Types.encodingOf(type.underlying()))
        == Type.Encoding.SIGNED;
  }

  /** Of a scalar, in bits. */
  public int width() {
    long size = size();
    if (size == 0 || size > MAX_SCALAR_BYTES) {
      throw Unavailable.because("unknown type");
    }
    return bitField != null ? bitField.width : (int) size * Byte.SIZE;
  }

  /** An integer or a pointer, signed by its type. Of any other scalar, its bits. */
  public BigInteger integer() {
    Location start = bitField == null ? location : new Location.Shifted(location, bitField.offset);
    Die die = type.underlying();
    if (die != null && (die.tag() == Tag.BASE_TYPE || die.tag() == Tag.ENUMERATION_TYPE)) {
      return Scalars.read(die, start, width());
    }
    BigInteger bits = start.bits(0, width());
    return isSigned() ? Scalars.signExtend(bits, width()) : bits;
  }

  public long word() {
    return integer().longValue();
  }

  /** An integer, a pointer or a real number. */
  public double real() {
    Die die = type.underlying();
    if (kind() != Kind.REAL) {
      return integer().doubleValue();
    } else if (die != null) {
      return Scalars.toDouble(die, integer(), width());
    }
    return size() == Float.BYTES
        ? Float.intBitsToFloat((int) word())
        : Double.longBitsToDouble(word());
  }

  /** What a pointer or a reference is declared to lead to. */
  public DataType targetType() {
    if (type instanceof DataType.PointerTo(DataType target)) {
      return target;
    }
    Die die = type.underlying();
    return die == null
        ? DataType.Declared.VOID
        : die.tag() == Tag.SUBROUTINE_TYPE ? new DataType.Code() : DataType.of(die.type());
  }

  /** What a pointer or a reference leads to, by its declared type. */
  public Value target() {
    try {
      return location instanceof Location.Synthetic(Supplier<Location> target)
          ? other(targetType(), target.get())
          : inMemory(targetType(), location.unsigned(Long.BYTES));
    } catch (Unavailable e) {
      return other(targetType(), new Location.Missing(e));
    }
  }

  /** Itself, or what it refers to if it is a C++ reference. */
  public Value plain() {
    return kind() == Kind.REFERENCE ? target() : this;
  }

  /** Whether it is in memory of which neither end can be read. */
  public boolean isUnmapped() {
    if (!(location instanceof Location.Memory(FrameState state, long address))) {
      return false;
    }
    long size = size();
    return size > 0
        && state.memory(address, 1) == null
        && state.memory(address + size - 1, 1) == null;
  }
}
