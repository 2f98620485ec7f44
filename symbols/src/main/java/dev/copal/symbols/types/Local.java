package dev.copal.symbols.types;

import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A parameter or local variable.
 *
 * @param value as gdb prints it. What the compiler or the frame did not keep is {@code <optimized
 *     out>}, and memory that cannot be read is {@code <unavailable>}.
 * @param address its run-time address, if all of it is in one place in memory
 * @param register if all of it is in one
 */
public record Local(
    String name,
    Type type,
    String value,
    OptionalLong address,
    @Nullable Register register,
    boolean parameter) {
  public long size() {
    return type.size();
  }

  /** A register by its DWARF number, as it is in the frame or was when the function was entered. */
  public record Register(int number, boolean atEntry) {}
}
