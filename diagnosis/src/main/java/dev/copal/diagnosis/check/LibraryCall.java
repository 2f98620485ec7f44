package dev.copal.diagnosis.check;

import dev.copal.trace.replay.Effects;

/** A call that is judged by its contract. Its instructions run without their shadow. */
interface LibraryCall {
  /** Shows it what it has just read and written. */
  default void accessed(Effects rows) {}

  /** Another thread or the kernel is about to run. */
  default void interrupted() {}

  /** Its result is in rax. */
  void returned();

  /** One of its instructions has faulted. */
  default void faulted() {}
}
