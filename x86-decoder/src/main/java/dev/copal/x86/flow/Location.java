package dev.copal.x86.flow;

import dev.copal.x86.ir.Reg;
import org.jspecify.annotations.Nullable;

/**
 * One byte of a register or of memory.
 *
 * @param register null for a byte of memory
 * @param offset the byte's number in the register, from the least significant, or its address
 */
public record Location(@Nullable Reg register, long offset) {
  public static Location memory(long address) {
    return new Location(null, address);
  }

  public boolean inMemory() {
    return register == null;
  }

  public Location plus(long distance) {
    return new Location(register, offset + distance);
  }

  /** The span that starts at this byte. */
  public Span span(int size) {
    return new Span(this, size);
  }

  boolean isIn(Reg other) {
    return other.equals(register);
  }

  boolean isIn(Reg.Bank bank) {
    return register != null && register.bank() == bank;
  }

  /** The offset of a register's byte. */
  int index() {
    return (int) offset;
  }
}
