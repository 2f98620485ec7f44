package dev.copal.diagnosis.findings;

import dev.copal.program.addresses.Pointee;
import dev.copal.program.origin.Input;
import dev.copal.program.origin.Place;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A value in a register or in memory.
 *
 * @param register as the instruction names it, such as {@code eax}; null in memory
 * @param pointee what that memory is, if that is known
 * @param value its first 8 bytes at most; empty if they are not known
 */
public record Operand(
    Place place, @Nullable String register, @Nullable Pointee pointee, OptionalLong value) {
  public static Operand of(Input input, @Nullable Pointee pointee) {
    return new Operand(
        input.place(),
        input.name(),
        pointee,
        input.bytes() == null ? OptionalLong.empty() : OptionalLong.of(input.value()));
  }

  /** The characters of a word that looks like part of a text rather than a number; else null. */
  public static @Nullable String textIn(long word) {
    StringBuilder text = new StringBuilder();
    for (long rest = word; (rest & 0xff) >= ' ' && (rest & 0xff) <= '~'; rest >>>= Byte.SIZE) {
      text.append((char) (rest & 0xff));
    }
    // Addresses that start with 0x5555 would pass for short words.
    return text.length() >= Long.BYTES - 1 ? text.toString() : null;
  }
}
