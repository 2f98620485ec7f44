package dev.copal.diagnosis.anomalies;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Something that is watched, named so that it is the same in every run of a build.
 *
 * @param function its name, or its module and address
 * @param where its source line, or its module and address
 * @param subject as in "argument n" or "line"
 */
record Point(Kind kind, String function, String where, String subject) {
  enum Kind {
    LINE,
    /** A line of a standard library that is compiled into the program, and not inlined. */
    LIBRARY_LINE,
    /** One of the two ways of a conditional branch. */
    BRANCH,
    SIGNED,
    /** Values above 2^63 are rare, and count as negative. */
    UNSIGNED,
    /** Its values are doubles, in an encoding that sorts as they do. */
    FLOATING,
    /** A register of a function without debug information, which may mean nothing. */
    UNTYPED,
    POINTER,
    /** Whether a stored word is an address. */
    ADDRESS,
    /** What a store does to the value that the program had read from there. */
    CHANGE,
    /** How one of a call's arguments, or its result, compares with another. */
    ORDER,
    EQUALITY,
    OVERFLOW,
    BORROW;

    /**
     * Empty unless its values are of a few sorts. Then the nth sort is the value {@code 1 << n}.
     */
    List<String> sorts() {
      return switch (this) {
        case POINTER -> List.of("null", "not null");
        case ADDRESS -> List.of("no address", "an address");
        case CHANGE -> List.of("a fall", "no change", "a rise");
        case ORDER -> List.of("less", "equal", "greater");
        case EQUALITY -> List.of("unequal", "equal");
        case OVERFLOW -> List.of("no overflow", "overflow");
        case BORROW -> List.of("no borrow", "borrow");
        default -> List.of();
      };
    }

    static long sort(boolean second) {
      return second ? 2 : 1;
    }

    static long order(long one, long other) {
      return one < other ? 1 : one == other ? 2 : 4;
    }

    static long encode(double value) {
      return flip(Double.doubleToLongBits(value + 0.0));
    }

    double number(long value) {
      return this == FLOATING ? Double.longBitsToDouble(flip(value)) : (double) value;
    }

    String show(long value) {
      return switch (this) {
        case FLOATING -> Double.toString(number(value));
        case UNSIGNED -> Long.toUnsignedString(value);
        case SIGNED, UNTYPED -> Long.toString(value);
        default ->
            IntStream.range(0, sorts().size())
                .filter(sort -> (value >> sort & 1) != 0)
                .mapToObj(sorts()::get)
                .collect(Collectors.joining(" or "));
      };
    }

    private static long flip(long bits) {
      return bits < 0 ? bits ^ Long.MAX_VALUE : bits;
    }
  }
}
