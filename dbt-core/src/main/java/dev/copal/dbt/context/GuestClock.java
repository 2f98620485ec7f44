package dev.copal.dbt.context;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * How long the guest has been running. It stands still until the first instruction, and while we do
 * what has to be done only once: translating code, and storing the files that get mapped.
 * Thread-safe.
 */
public final class GuestClock {
  private long elapsed;
  private long runningSince;
  private boolean running;

  /** Does nothing if it runs already. */
  public synchronized void start() {
    if (!running) {
      runningSince = System.nanoTime();
      running = true;
    }
  }

  public synchronized long nanos() {
    return running ? elapsed + System.nanoTime() - runningSince : elapsed;
  }

  /** Does some work that does not count. */
  public <T extends @Nullable Object> T without(Supplier<T> work) {
    boolean wasRunning = stop();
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

  private synchronized boolean stop() {
    boolean wasRunning = running;
    elapsed = nanos();
    running = false;
    return wasRunning;
  }
}
