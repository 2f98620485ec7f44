package dev.copal.rerun.rebuilt;

import dev.copal.base.syscalls.Futex;
import dev.copal.base.syscalls.GuestReader;
import dev.copal.dbt.Director;
import dev.copal.index.lookup.SystemCall;
import dev.copal.rerun.Request;
import java.util.Collection;
import java.util.Objects;
import java.util.Set;

/**
 * Stands in for the kernel's futexes, so that no thread ever sleeps where {@link ThreadOrder}
 * cannot choose when it wakes. A wake reaches every waiter at its address, which callers must allow
 * for.
 */
final class Futexes {
  static final long ETIMEDOUT = -110;

  private static final int WAKE = 1;
  private static final int REQUEUE = 3;
  private static final int CMP_REQUEUE = 4;
  private static final int WAKE_OP = 5;
  private static final int WAIT_BITSET = 9;
  private static final int WAKE_BITSET = 10;

  /** FUTEX_PRIVATE_FLAG and FUTEX_CLOCK_REALTIME. */
  private static final int FLAGS = 128 | 256;

  /** One thread's wait. */
  static final class Wait {
    final long address;

    /** Whether it is of the kind that glibc uses wherever a deadline may be given. */
    final boolean canTimeOut;

    private final int expected;
    private boolean woken;

    Wait(Request request) {
      address = request.argument(0);
      expected = request.integer(2);
      canTimeOut = command(request) == WAIT_BITSET;
    }

    /** The kernel clears a word for a thread that ends, with no call that we would see. */
    boolean isOver(GuestReader memory) {
      return woken || Request.structure(memory, address, Integer.BYTES).getInt() != expected;
    }
  }

  private Futexes() {}

  static boolean waits(Request request) {
    return Futex.waits(request.arguments());
  }

  /** Whether a wait may end as a recorded one did: only one with a timeout can run out. */
  static boolean mayEndAs(Request wait, SystemCall recorded) {
    return wait.argument(3) != 0 || Objects.requireNonNull(recorded.exit()).result() != ETIMEDOUT;
  }

  /** Carries out any command but a wait. */
  static Director.Verdict wake(Request request, Collection<ReplayedThread> threads) {
    int command = command(request);
    if (command == WAKE_OP && Futex.isPrivate(request.arguments())) {
      wake(request.argument(0), threads);
      wake(request.argument(4), threads);
      // The kernel has no waiters, and only changes the second word.
      return new Director.Verdict.Run(request.arguments());
    } else if (!Set.of(WAKE, WAKE_BITSET, REQUEUE, CMP_REQUEUE).contains(command)) {
      throw new Mismatch("uses a kind of futex that cannot be replayed");
    }
    return new Director.Verdict.Answer(
        Math.min(wake(request.argument(0), threads), request.integer(2)));
  }

  private static int wake(long address, Collection<ReplayedThread> threads) {
    int woken = 0;
    for (ReplayedThread thread : threads) {
      if (thread.futex != null && thread.futex.address == address) {
        thread.futex.woken = true;
        woken++;
      }
    }
    return woken;
  }

  private static int command(Request request) {
    return request.integer(1) & ~FLAGS;
  }
}
