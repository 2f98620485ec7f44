package dev.copal.x86.ir;

import org.jspecify.annotations.Nullable;

/**
 * {@code segment + ((base + index + displacement) cut to bits)}. No statement changes one of its
 * registers before the access, so they are as the instruction found them.
 */
public record Address(
    @Nullable Reg segment, @Nullable Reg base, @Nullable Index index, long displacement, int bits) {
  /** The part of an address that is neither its base nor constant. */
  public sealed interface Index {}

  /** {@code register << shift}. */
  public record Scaled(Reg register, int shift) implements Index {}

  /** The register's low byte, as in {@code xlat}. */
  public record LowByte(Reg register) implements Index {}

  /**
   * The index of {@code bt} and its kin, whose bit number in {@code register} may reach beyond the
   * operand: {@code scaled}, plus the offset of the word of {@code bits} bits that holds that bit.
   */
  public record BitOffset(@Nullable Scaled scaled, Reg register, int bits) implements Index {}

  /** Any value. Translated code cannot work this out, so nothing may be logged from there. */
  public record Computed(Value value) implements Index {}

  public static Address at(Reg base, long displacement) {
    return new Address(null, base, null, displacement, Long.SIZE);
  }

  public Address plus(long distance) {
    return new Address(segment, base, index, displacement + distance, bits);
  }
}
