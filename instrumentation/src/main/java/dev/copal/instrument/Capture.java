package dev.copal.instrument;

import dev.copal.x86.ir.Address;
import dev.copal.x86.ir.Reg;
import dev.copal.x86.ir.Statement;

/**
 * A value that translated code has to log, because a replay could not compute it. {@code word} is
 * where it starts in the block's record.
 */
sealed interface Capture {
  int word();

  /** A lane of a register, after the instruction. */
  record RegisterAfter(int word, Reg register, int lane) implements Capture {}

  record ConditionBefore(int word, int condition) implements Capture {}

  record MemoryBefore(int word, Address address, int size) implements Capture {}

  record MemoryAfter(int word, Address address, int size) implements Capture {}

  /** A bit for each element touched, then the elements, with zeros for the others. */
  record Masked(int word, Statement.MaskedAccess access) implements Capture {}
}
