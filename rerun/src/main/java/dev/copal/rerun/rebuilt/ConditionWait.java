package dev.copal.rerun.rebuilt;

import dev.copal.dbt.DirectedThread;
import dev.copal.trace.model.Register;
import java.util.Objects;
import java.util.OptionalLong;

/**
 * A thread's call of glibc's {@code pthread_cond_wait} or a timed form of it. Which waiter a signal
 * goes to is decided by races inside libc. So the wait is made to end when the recorded one did,
 * and with its result, whether or not the signal has come its way. POSIX allows such a wakeup.
 */
final class ConditionWait {
  private static final int CONDITION_BYTES = 48;

  private final LockMatching.Entry entry;

  /** What the call is to return in place of its own result. */
  private OptionalLong result = OptionalLong.empty();

  ConditionWait(LockMatching.Entry entry) {
    this.entry = entry;
  }

  /** Whether a thread sleeps for the signal, although the next thing that it did was to wake. */
  boolean mayBeCutShort(ReplayedThread thread) {
    Futexes.Wait futex = thread.futex;
    return futex != null
        && futex.canTimeOut
        && Long.compareUnsigned(futex.address - entry.lock(), CONDITION_BYTES) < 0
        && thread.script.first(Step.Weight.OPTIONAL) instanceof Step.Lock lock
        && LockFunctions.relocks(lock.function());
  }

  /**
   * Gives the futex's result for that. Only a timeout makes libc give up, and the caller must not
   * see it.
   */
  long cutShort(ReplayedThread thread) {
    returnWith(thread, 0);
    return Futexes.ETIMEDOUT;
  }

  /** The thread takes its mutex again. If the recorded wait timed out, this one does too. */
  void relocks(ReplayedThread thread) {
    if (thread.script.next() instanceof Step.Syscall futex && futex.role() == CallRole.WAITING) {
      thread.script.advance();
      if (Objects.requireNonNull(futex.call().exit()).result() == Futexes.ETIMEDOUT) {
        returnWith(thread, -Futexes.ETIMEDOUT);
      }
    }
  }

  /** Whether a thread that has paused has just returned from the call. It then gets its result. */
  boolean returns(DirectedThread thread) {
    boolean returned =
        thread.pc() == entry.returnAddress()
            && thread.register(Register.RSP) == entry.stackPointer() + Long.BYTES;
    if (returned) {
      result.ifPresent(value -> thread.setRegister(Register.RAX, value));
    }
    return returned;
  }

  private void returnWith(ReplayedThread thread, long value) {
    result = OptionalLong.of(value);
    thread.guest.stopAt(entry.returnAddress());
  }
}
