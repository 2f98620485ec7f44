package dev.copal.x86.ir;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One effect of an instruction. They happen in order. Sizes are in bytes, at most 64. */
public sealed interface Statement {
  int LARGEST_ACCESS = 64;

  record Let(Value.Temporary temporary, Value value) implements Statement {}

  /**
   * Reads memory, zero-extended to whole lanes.
   *
   * @param into a temporary for each lane, or none if no statement uses the value
   * @param landsIn a register whose low bytes hold the value after the instruction, if one does
   */
  record Load(List<Value.Temporary> into, Address address, int size, @Nullable Reg landsIn)
      implements Statement {}

  /** Writes the low bytes of some lanes. With no lanes, it writes what only the CPU knows. */
  record Store(Address address, int size, List<Value> lanes) implements Statement {}

  /** Reads or writes the elements that a mask enables. Only the CPU knows their values. */
  record MaskedAccess(boolean write, Address address, int size, int elementSize, Mask mask)
      implements Statement {}

  /** One element of a gather or scatter, which happens if bit 0 of {@code enabled} is set. */
  record ElementAccess(boolean write, Address address, int size, Value enabled, Value value)
      implements Statement {}

  /** Writes a register's low lanes, all at once. */
  record Put(Reg register, List<Value> lanes, Certainty certainty) implements Statement {}

  /** Sets the arithmetic flags as an operation on the low bits of its operands does. */
  record SetFlags(FlagRule rule, Value left, Value right, int bits) implements Statement {}

  /** Takes the flags that are in the mask from a value. */
  record MergeFlags(Value value, long mask) implements Statement {}

  /** Whether a register counts as written even if it keeps its value, or only if it changes. */
  enum Certainty {
    WRITTEN,
    IF_CHANGED
  }

  /** How an operation sets the flags. */
  enum FlagRule {
    SUM,
    DIFFERENCE,
    /** Like a sum, but the carry stays. */
    INCREMENT,
    DECREMENT,
    /** By the left operand, with carry, overflow and adjust cleared. */
    RESULT
  }

  /** Which elements an access touches. */
  sealed interface Mask {}

  /** A mask in a register, as it is before the instruction. */
  sealed interface InRegister extends Mask {}

  /** All, or none if the instruction raises an unmasked x87 exception other than precision. */
  record NoX87Exception() implements Mask {}

  /** The top bit of each element of a vector register of this size, or of an MMX one if it is 8. */
  record SignBits(int register, int size) implements InRegister {}

  /**
   * The low {@code bits} of a mask register. If the access has fewer elements, as in a broadcast,
   * each is touched if any of its copies is enabled. If {@code packed}, as in a compressing store,
   * the first elements are touched, as many as are enabled.
   */
  record MaskRegister(int register, int bits, boolean packed) implements InRegister {}
}
