package dev.copal.symbols.values;

import java.util.Map;
import java.util.function.IntFunction;

/**
 * Runs the functions that an expression calls. The frame of the expression reads memory as they
 * have left it. Registers have the numbers of {@link
 * dev.copal.symbols.dwarf.expression.FrameState}.
 */
public interface Machine {
  /** Puts bytes where they stay until the expression is done with, and gives their address. */
  long store(byte[] bytes);

  /**
   * Runs a function, and gives the registers that it returns with.
   *
   * @param registers the first bytes of those that hold arguments
   * @param stack the arguments that lie above the return address
   * @throws IllegalArgumentException with a message for the user, if it does not return
   */
  IntFunction<byte[]> call(long function, Map<Integer, byte[]> registers, byte[] stack);
}
