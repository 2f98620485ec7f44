package dev.copal.symbols.types;

import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A parameter or local variable.
 *
 * @param type as C would declare it, or by its own name in Rust and Go
 * @param value as gdb prints it. What the compiler or the frame did not keep is {@code <optimized
 *     out>}, and memory that cannot be read is {@code <unavailable>}.
 * @param address its run-time address, if all of it is in one place in memory
 * @param register if all of it is in one
 * @param size in bytes; 0 if unknown
 */
public record Local(
    String name,
    String type,
    String value,
    OptionalLong address,
    @Nullable Register register,
    long size,
    boolean parameter) {
  /** A register by its DWARF number, as it is in the frame or was when the function was entered. */
  public record Register(int number, boolean atEntry) {}
}
