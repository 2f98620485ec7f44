package dev.copal.program.values;

import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.eval.Evaluator;
import dev.copal.symbols.types.Local;
import dev.copal.symbols.values.Value;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Register;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Works out what setting a value to another would change, by C's rules of conversion. */
final class Assignments {
  /** The slots of the general registers, by their DWARF numbers. */
  private static final int[] GENERAL = {0, 2, 1, 3, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15};

  private static final int DWARF_XMM0 = 17;
  private static final int XMM_COUNT = 16;
  private static final int LARGEST_VALUE = 1 << 20;
  private static final Pattern OPERATOR = Pattern.compile("(?<![=!<>])=(?!=)");

  private Assignments() {}

  /** The two sides of {@code EXPRESSION=VALUE}. */
  static List<String> sidesOf(String assignment) {
    Matcher operator = OPERATOR.matcher(assignment);
    if (!operator.find()
        || assignment.substring(operator.end()).isBlank()
        || assignment.substring(0, operator.start()).isBlank()) {
      throw new IllegalArgumentException(
          "'" + assignment + "' is not of the form EXPRESSION=VALUE");
    }
    return List.of(
        assignment.substring(0, operator.start()).strip(),
        assignment.substring(operator.end()).strip());
  }

  /**
   * @param registers the thread's, or null if the target is in a frame that they are not of
   */
  static Change.Effect of(String name, Value target, Value value, long @Nullable [] registers) {
    if (target.size() == 0 || target.size() > LARGEST_VALUE) {
      throw new IllegalArgumentException(
          "'" + name + "' is too large to set, or has no known size");
    }
    BigInteger bits = converted(name, target, value);
    Value.BitField field = target.bitField();
    int offset = field == null ? 0 : field.offset();
    int width = field == null ? (int) target.size() * Byte.SIZE : field.width();
    if (target.location().inMemory().isPresent()) {
      int size = Math.ceilDiv(offset + width, Byte.SIZE);
      BigInteger before = target.location().bits(0, size * Byte.SIZE);
      return new Change.MemoryWrite(
          target.location().inMemory().orElseThrow(),
          bytesOf(merged(before, bits, offset, width), size));
    } else if (!(target.location()
            instanceof Location.InRegister(Local.Register register, Location.Bits _))
        || register.atEntry()
        || offset + width > Long.SIZE
        || slotOf(register.number()) < 0) {
      throw new IllegalArgumentException(
          "'"
              + name
              + "' cannot be set: in this frame it is not in one place in memory or in a register");
    } else if (registers == null) {
      throw new IllegalArgumentException(
          "'" + name + "' cannot be set: it is in a register of an outer frame");
    } else {
      int slot = slotOf(register.number());
      // As an instruction does, setting 32 bits of a general register clears the others.
      long before =
          slot < GENERAL.length && width == Integer.SIZE && field == null ? 0 : registers[slot];
      long after = merged(BigInteger.valueOf(before), bits, offset, width).longValue();
      if (slot < GENERAL.length) {
        return new Change.RegisterWrite(slot, after);
      }
      long[] all = registers.clone();
      all[slot] = after;
      return new Change.RegistersSet(all, false);
    }
  }

  private static BigInteger converted(String name, Value target, Value value) {
    Number number =
        isScalar(value) || target.kind() == Value.Kind.POINTER ? Evaluator.number(value) : null;
    if (isScalar(target) && number != null) {
      return target.kind() == Value.Kind.REAL
          ? real(name, target, number)
          : whole(name, target, number);
    } else if (!isScalar(target) && value.typeName().equals(target.typeName())) {
      return value.location().bits(0, (int) target.size() * Byte.SIZE);
    } else if (target.kind() == Value.Kind.ARRAY
        && value.kind() == Value.Kind.ARRAY
        && value.size() <= target.size()
        && target.typeName().startsWith("char [")
        && value.typeName().startsWith("char [")) {
      return value.location().bits(0, (int) value.size() * Byte.SIZE);
    }
    throw new IllegalArgumentException(
        "'%s' is of type %s, and cannot be set to this %s"
            .formatted(name, target.typeName(), value.typeName()));
  }

  private static BigInteger whole(String name, Value target, Number number) {
    if (number instanceof Double real && !Double.isFinite(real)) {
      throw new IllegalArgumentException("'" + name + "' cannot hold " + real);
    }
    BigInteger whole =
        number instanceof BigInteger exact
            ? exact
            : BigDecimal.valueOf(number.doubleValue()).toBigInteger();
    if (target.typeName().equals("bool") || target.typeName().equals("_Bool")) {
      return BigInteger.valueOf(number.doubleValue() != 0 ? 1 : 0);
    } else if (whole.bitLength() + (whole.signum() < 0 ? 1 : 0) > target.width()) {
      throw new IllegalArgumentException(
          "%s does not fit the %d bits of '%s'".formatted(whole, target.width(), name));
    }
    return whole;
  }

  private static BigInteger real(String name, Value target, Number number) {
    return BigInteger.valueOf(
        switch ((int) target.size()) {
          case Float.BYTES -> Float.floatToRawIntBits(number.floatValue());
          case Double.BYTES -> Double.doubleToRawLongBits(number.doubleValue());
          default ->
              throw new IllegalArgumentException(
                  "'" + name + "' cannot be set: of real numbers, only float and double can");
        });
  }

  private static boolean isScalar(Value value) {
    return value.kind() == Value.Kind.INTEGER
        || value.kind() == Value.Kind.POINTER
        || value.kind() == Value.Kind.REAL;
  }

  private static int slotOf(int dwarfNumber) {
    if (dwarfNumber < GENERAL.length) {
      return GENERAL[dwarfNumber];
    }
    int vector = dwarfNumber - DWARF_XMM0;
    return vector >= 0 && vector < XMM_COUNT ? Register.ZMM0 + vector * Register.ZMM_SLOTS : -1;
  }

  private static BigInteger merged(BigInteger before, BigInteger bits, int offset, int width) {
    BigInteger mask = BigInteger.ONE.shiftLeft(width).subtract(BigInteger.ONE).shiftLeft(offset);
    return before.andNot(mask).or(bits.shiftLeft(offset).and(mask));
  }

  /** Little-endian. */
  private static byte[] bytesOf(BigInteger bits, int size) {
    byte[] big = bits.toByteArray();
    byte[] bytes = new byte[size];
    for (int i = 0; i < Math.min(size, big.length); i++) {
      bytes[i] = big[big.length - 1 - i];
    }
    return bytes;
  }
}
