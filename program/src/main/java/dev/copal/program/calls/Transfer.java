package dev.copal.program.calls;

import dev.copal.trace.model.Block;
import org.jspecify.annotations.Nullable;

/**
 * Control on its way: it has left one function and not yet run an instruction of the next. It lasts
 * through the PLT, and waits while the lazy binder or a signal handler runs.
 *
 * @param site the block that left, or null if the kernel did it
 * @param time of the instruction or kernel step that left
 * @param sp just after that
 * @param value rax, or 0 for a call; for {@link Kind#RESUME}, the pc that was interrupted
 * @param name from the PLT entry or GOT slot that it went through
 * @param suspended for {@link Kind#RESUME}, what was on its way when the signal came
 */
record Transfer(
    Kind kind,
    @Nullable Block site,
    long time,
    long sp,
    long value,
    Route route,
    @Nullable String name,
    @Nullable Transfer suspended) {
  enum Kind {
    CALL,
    /** Also a return that does not use the innermost frame's slot. */
    JUMP,
    /** A return to where the call did not come from. The site is that call's. */
    STRAY,
    /** The system call that ends a handler. */
    SIGRETURN,
    /** Back to where a signal came, unless the handler changed its context. */
    RESUME
  }

  enum Route {
    DIRECT,
    LINKED,
    UNBOUND
  }

  static Transfer of(Kind kind, @Nullable Block site, long time, long sp, long value) {
    return new Transfer(kind, site, time, sp, value, Route.DIRECT, null, null);
  }

  /** The first name wins: it is the nearest to the source. */
  Transfer through(Route next, @Nullable String linkName) {
    return new Transfer(kind, site, time, sp, value, next, name != null ? name : linkName, null);
  }
}
