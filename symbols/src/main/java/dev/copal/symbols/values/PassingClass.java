package dev.copal.symbols.values;

import java.util.List;

/** How the System V convention passes a value of some type. */
sealed interface PassingClass {
  /**
   * For each 8 bytes, whether they go in an integer register, and not a vector one. None for an
   * empty class.
   */
  record InRegisters(List<Boolean> integers) implements PassingClass {}

  /** The ways that need no more said. */
  enum Plain implements PassingClass {
    ON_STACK,
    /** The caller makes a copy, and passes its address. */
    BY_REFERENCE,
    /** As a parameter it goes on the stack, but as a result it may not. */
    X87,
    UNKNOWN
  }
}
