package dev.copal.diagnosis.anomalies;

/**
 * Something that is watched, named so that it is the same in every run of a build.
 *
 * @param function its name, or its module and address
 * @param where its source line, or its module and address
 * @param subject as in "argument n" or "line"
 */
public record Point(Kind kind, String function, String where, String subject) {
  /** What is watched, and how its values are encoded. */
  public enum Kind {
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
     * Whether its values are of a few sorts, such as null and not null. The nth is then {@code 1 <<
     * n}: see {@link #sort} and {@link #order}.
     */
    boolean hasSorts() {
      return switch (this) {
        case POINTER, ADDRESS, CHANGE, ORDER, EQUALITY, OVERFLOW, BORROW -> true;
        default -> false;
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

    public double number(long value) {
      return this == FLOATING ? Double.longBitsToDouble(flip(value)) : (double) value;
    }

    private static long flip(long bits) {
      return bits < 0 ? bits ^ Long.MAX_VALUE : bits;
    }
  }
}
