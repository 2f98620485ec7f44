package dev.copal.program.origin;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An instruction that a thread is about to run, with its operands. It may go on to fault.
 *
 * @param mnemonic in upper case
 * @param operands the place of each operand that is a register or in memory, in order
 * @param reaches its accesses to memory, implicit ones included
 */
public record Attempt(
    String text, String mnemonic, List<Place> operands, List<Reach> reaches, List<Input> inputs) {

  /** A read or write of memory, with the registers that make its address. */
  public record Reach(
      long address,
      int size,
      boolean writes,
      @Nullable Input base,
      @Nullable Input index,
      int scale) {}
}
