package dev.copal.diagnosis.diff;

import dev.copal.base.ByteString;
import org.jspecify.annotations.Nullable;

/** What one run goes on to do at a {@link Divergence}. */
public sealed interface Outcome {
  /**
   * Stands for all descriptors but the standard three, since their numbers depend on what else is
   * open.
   */
  int OTHER_DESCRIPTORS = 3;

  /** How a process ended. */
  sealed interface Status {
    record Exit(int code) implements Status {}

    record Killed(String signal) implements Status {}
  }

  /** {@code signal} is one that it gets first, if any. */
  record GoesOn(@Nullable String signal, Spot next) implements Outcome {}

  record EndsThread() implements Outcome {}

  /**
   * The process ends.
   *
   * @param status null if the trace does not have it
   * @param fault where the fatal signal came, if it came to this thread
   * @param waitingIn the system call that this thread was still in, if any
   */
  record Ends(@Nullable Status status, @Nullable Spot fault, @Nullable String waitingIn)
      implements Outcome {}

  /** Part of a line of output, and whether there is more of the line before and after it. */
  record Writes(ByteString text, boolean moreBefore, boolean moreAfter, int descriptor)
      implements Outcome {}

  record WritesNoMore(int descriptor) implements Outcome {}
}
