package dev.copal.rerun.rebuilt;

import dev.copal.index.lookup.SystemCall;
import dev.copal.trace.model.Timed;

/** Something that a recorded thread did, and that the new one does in the same order. */
sealed interface Step {
  /** Its place in the order of all threads' steps. */
  long time();

  /** How the new thread may come to leave it out. */
  Weight weight();

  /** When the recorded thread was past it. */
  default long endTime() {
    return time();
  }

  /** How much it matters that the new thread takes a step. */
  enum Weight {
    /** Not at all: output and queries come and go with a printf. */
    INCIDENTAL,
    /** It may be left out, but the user is told. */
    OPTIONAL,
    REQUIRED
  }

  /** A system call, or a call of the vDSO in that form. */
  record Syscall(long time, SystemCall call, CallRole role) implements Step {
    @Override
    public Weight weight() {
      return switch (role) {
        case MATCHED -> Weight.REQUIRED;
        case CLOCK, WAITING -> Weight.OPTIONAL;
        default -> Weight.INCIDENTAL;
      };
    }

    @Override
    public long endTime() {
      return call.exit() == null ? time : call.endTime();
    }

    int number() {
      return (int) call.entry().number();
    }
  }

  /**
   * A call of one of the {@link LockFunctions}.
   *
   * @param name of the variable that holds the lock; empty for one on the heap or a stack
   * @param taken whether the call got the lock
   */
  record Lock(long time, String function, String name, boolean taken) implements Step {
    @Override
    public Weight weight() {
      return Weight.OPTIONAL;
    }
  }

  /** The delivery of a signal that no instruction raised. */
  record Signal(Timed delivery, int number, int code, boolean handled, Arrival arrival)
      implements Step {
    @Override
    public long time() {
      return delivery.time();
    }

    @Override
    public Weight weight() {
      return Weight.REQUIRED;
    }

    /** Whether it killed a thread that waited, as happens to a program that hangs. */
    boolean endedWait() {
      return !handled && arrival == Arrival.AT_CALL;
    }
  }

  /** Where a signal found its thread. */
  enum Arrival {
    /** Just after its previous step. */
    AFTER_STEP,
    /** At or in a system call. */
    AT_CALL,
    /** At some other instruction, which has no counterpart in a rebuilt program. */
    COMPUTING
  }
}
