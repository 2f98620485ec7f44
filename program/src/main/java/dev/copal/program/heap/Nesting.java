package dev.copal.program.heap;

import dev.copal.program.calls.Call;
import dev.copal.program.calls.CallFrame;
import org.jspecify.annotations.Nullable;

/** Tells which calls of allocators are made by another, and so would count a block twice. */
final class Nesting {
  /** How far out to look, so that deep recursion stays cheap. */
  private static final int DEEPEST = 32;

  /** Frames that are no allocator's, by depth. One call shares most of them with the next. */
  private final @Nullable CallFrame[] ordinary = new CallFrame[2 * DEEPEST];

  /** A signal handler's calls are its own, whatever it interrupted. */
  @SuppressWarnings("ReferenceEquality") // Frames are compared as places.
  boolean isNested(CallFrame frame) {
    CallFrame outer = frame.parent();
    for (int distance = 0; outer != null && distance < DEEPEST; distance++) {
      int slot = outer.depth() & (ordinary.length - 1);
      if (ordinary[slot] != outer) {
        Call call = outer.call();
        if (call == null || Allocator.of(call.callee()) != null) {
          return call != null;
        }
        ordinary[slot] = outer;
      }
      outer = outer.parent();
    }
    return false;
  }
}
