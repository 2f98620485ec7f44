package dev.copal.program.navigation;

import dev.copal.program.values.Expressions;
import dev.copal.symbols.values.Value;
import org.jspecify.annotations.Nullable;

/**
 * What a breakpoint stops at, in any process.
 *
 * @param condition an expression that must not be 0 there
 */
public record StopSite(Where where, @Nullable String condition) {
  /** A place in the code or in memory. */
  public sealed interface Where {}

  /** {@code file} is as {@link dev.copal.program.lines.SourcePaths} has it. */
  public record Line(String file, int line) implements Where {}

  /** With or without its namespaces and template arguments. It stops after the prologue. */
  public record Function(String name) implements Where {}

  public record Instruction(long pc) implements Where {}

  /**
   * An object in memory, while it lives. Forward it stops just after an access, and backward just
   * before.
   *
   * @param bits if it is a bit field, which stops only at the writes that change it
   */
  public record Data(
      int space, Watchpoint watch, Value.@Nullable BitField bits, Expressions.Lifetime life)
      implements Where {}
}
