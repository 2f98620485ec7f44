package dev.copal.index.tables;

import java.util.concurrent.CancellationException;

/**
 * Stops a question whose answer is no longer wanted. Look-ups and passes {@link #check} between
 * segments; threads are not interrupted, since they may be DuckDB's.
 */
public final class Cancellation {
  private static final ScopedValue<Cancellation> CURRENT = ScopedValue.newInstance();

  private volatile boolean requested;

  /** Throws if the work that this thread does has been cancelled. */
  public static void check() {
    if (CURRENT.isBound() && CURRENT.get().requested) {
      throw new CancellationException("the query was cancelled");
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
