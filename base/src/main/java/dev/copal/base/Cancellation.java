package dev.copal.base;

import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;

/**
 * Stops a question whose answer is no longer wanted. Look-ups and passes {@link #check} between
 * segments; threads are not interrupted, since they may be DuckDB's.
 */
public final class Cancellation {
  /** Waits for a while, and says whether what it waits for has happened. */
  interface Wait {
    boolean atMost(long time, TimeUnit unit) throws InterruptedException;
  }

  private static final long MILLISECONDS_BETWEEN_CHECKS = 50;
  private static final ScopedValue<Cancellation> CURRENT = ScopedValue.newInstance();

  private volatile boolean requested;

  /** Throws if the work that this thread does has been cancelled. */
  public static void check() {
    if (CURRENT.isBound() && CURRENT.get().requested) {
      throw new CancellationException("the query was cancelled");
    }
  }

  static void await(Wait wait) {
    try {
      while (!wait.atMost(MILLISECONDS_BETWEEN_CHECKS, TimeUnit.MILLISECONDS)) {
        check();
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      throw new CancellationException("the query was interrupted");
    }
  }

  public void setRequested(boolean requested) {
    this.requested = requested;
  }

  public boolean isRequested() {
    return requested;
  }

  public <T, X extends Throwable> T governs(ScopedValue.CallableOp<T, X> work) throws X {
    return ScopedValue.where(CURRENT, this).call(work);
  }
}
