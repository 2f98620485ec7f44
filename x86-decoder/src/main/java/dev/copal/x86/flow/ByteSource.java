package dev.copal.x86.flow;

/**
 * Where an instruction took one byte from. Every location in it means that byte as it was before
 * the instruction.
 */
public sealed interface ByteSource {
  /** The instruction copied the byte. */
  record Copy(Location from) implements ByteSource {}

  /** A conditional move's condition was false, so it wrote back what its destination held. */
  record NotMoved(Location from) implements ByteSource {}

  /**
   * The instruction left the byte alone. Its name may still have changed: after an x87 push, {@code
   * st1} is the untouched {@code st0}.
   */
  record Untouched(Location before) implements ByteSource {}

  /** The byte is part of a number that an x87 load or store converted from another format. */
  record Converted(Span from) implements ByteSource {}

  /** The byte pads a narrower value with copies of the top bit of the byte {@code sign}. */
  record SignExtension(Location sign) implements ByteSource {}

  /** The instruction produced the byte itself. */
  enum Produced implements ByteSource {
    /** It depends on the instruction's {@link DataFlow#inputs}, in some way other than a copy. */
    COMPUTED,
    /** It is computed or untouched, according to a mask bit that the rules cannot identify. */
    COMPUTED_OR_KEPT,
    /** It depends on no input, as with an immediate or {@code xor eax, eax}. */
    CONSTANT,
    /** It is part of the constant that a call pushes. */
    RETURN_ADDRESS,
    /** It is part of a register that {@code xrstor} reset instead of loading. */
    INITIAL_STATE,
    /** It is a zero that pads a narrower value. */
    ZERO_EXTENSION,
    /**
     * It comes from an MMX register that was read while the x87 stack was in use, when the two sets
     * of registers are numbered differently.
     */
    UNKNOWN
  }
}
