package dev.copal.program.navigation;

import java.util.Collection;
import java.util.Set;

/** What a user wants to stop at. */
public interface StopConditions {
  /** The addresses of the breakpoints. */
  Set<Long> breakpoints();

  /** Whether there is a breakpoint at a pc, and its condition holds at a position. */
  boolean breaksAt(long pc, Position position);

  Collection<Watchpoint> watchpoints();

  boolean stopsAtSignal(int number, boolean backward);

  /** Whether the user has given up waiting. */
  boolean isInterrupted();
}
