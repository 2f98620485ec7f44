package dev.copal.dbt.context;

import dev.copal.dbt.linux.Stopwatch;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * How long the guest has been running. It stands still until the first instruction, and while we do
 * what has to be done only once: translating code, and storing the files that get mapped.
 * Thread-safe.
 */
public final class GuestClock {
  /** For about this long the recorder's own code is still being loaded and compiled. */
  private static final long WARM_UP_NANOS = 1_000_000_000;

  private final Stopwatch watch = new Stopwatch();
  private final LongSupplier nanosWaited;
  private volatile long waitedBeforeStart = -1;

  /** {@code nanosWaited} says how long the tracer has waited for the guest. */
  public GuestClock(LongSupplier nanosWaited) {
    this.nanosWaited = nanosWaited;
  }

  /** Does nothing if it runs already. */
  public void start() {
    if (waitedBeforeStart < 0) {
      waitedBeforeStart = nanosWaited.getAsLong();
    }
    watch.start();
  }

  public long nanos() {
    return watch.nanos();
  }

  /** Likewise, but while the recorder warms up only the time that it waits for the guest counts. */
  public long nanosWithoutWarmUp() {
    long all = nanos();
    return Math.clamp(
        nanosWaited.getAsLong() - waitedBeforeStart, Math.max(0, all - WARM_UP_NANOS), all);
  }

  /** Does some work that does not count. */
  public <T extends @Nullable Object> T without(Supplier<T> work) {
    boolean wasRunning = watch.stop();
    try {
      return work.get();
    } finally {
      if (wasRunning) {
        start();
      }
    }
  }

  public void without(Runnable work) {
    var _ =
        without(
            () -> {
              work.run();
              return true;
            });
  }
}
