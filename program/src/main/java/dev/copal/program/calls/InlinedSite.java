package dev.copal.program.calls;

import dev.copal.program.names.SourcePlace;
import org.jspecify.annotations.Nullable;

/**
 * One place at which the compiler inlined a function. Two places are never equal, even on one line.
 */
public final class InlinedSite {
  private final @Nullable String function;
  private final SourcePlace caller;

  InlinedSite(@Nullable String function, SourcePlace caller) {
    this.function = function;
    this.caller = caller;
  }

  public @Nullable String function() {
    return function;
  }

  /** The function around it, which may be inlined too, and the line of the call. */
  public SourcePlace caller() {
    return caller;
  }
}
