package dev.copal.rerun.diverge;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;

/** How the timeline of a {@link WhatIf} has ended. */
public sealed interface Ending {
  /** Every process has ended, and this is how the last one did. */
  record Finished(Change.ProcessExit exit) implements Ending {}

  /** It has caught up with the end of a recording that ends before its program does. */
  record OutOfRecording() implements Ending {}

  /**
   * A thread could go no further.
   *
   * @param why a clause, such as "it asks the kernel for X"
   */
  record Stopped(GuestThread thread, String why) implements Ending {}
}
