package dev.copal.program.calls;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What was called.
 *
 * @param name as the caller's source spelled it; {@code a.out+0x1139} in stripped code, and null in
 *     generated code
 * @param pc its first instruction
 */
public record Callee(@Nullable String name, long pc) {
  // Written out because these run for every call, and a record's own are slow until optimised.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Callee that && pc == that.pc && Objects.equals(name, that.name);
  }

  @Override
  public int hashCode() {
    return Long.hashCode(pc);
  }
}
