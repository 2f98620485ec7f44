package dev.copal.program.navigation;

/** Where a run forward or backward stops, and why. */
public sealed interface Stop {
  Position position();

  default long time() {
    return position().time();
  }

  record AtBreakpoint(Position position, long pc) implements Stop {}

  /** {@code address} is a watched byte that was accessed. */
  record AtWatchpoint(Position position, Watchpoint watchpoint, long address) implements Stop {}

  record AtSignal(Position position, int number) implements Stop {}

  record Interrupted(Position position) implements Stop {}
}
