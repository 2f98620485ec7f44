package dev.copal.dbt.launch;

import java.time.Duration;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The requests from outside to open and close windows, and to stop altogether. Thread-safe. */
public final class WindowSwitch {
  /** How often the tracer looks for a request while the guest gives it no reason to wake. */
  public static final long POLL_NANOS = 10_000_000;

  /** For about this long after the first window opens, the recorder loads and translates code. */
  private static final long WARM_UP_NANOS = 1_000_000_000;

  /** Odd while a window is wanted, as far as signals have said. */
  private long toggles;

  private long windowsOpened;
  private String toggledBy = "";
  private String stoppedBy = "";
  private @Nullable Duration limit;
  private long started;
  private LongSupplier nanosRun = () -> 0;
  private Runnable onReady = () -> {};
  private volatile boolean listening;

  /** Whether a request can come at all. */
  public boolean isListening() {
    return listening;
  }

  public void listen() {
    listening = true;
  }

  /** Closes any window, and opens no more. */
  public synchronized void stop(String by) {
    stoppedBy = stoppedBy.isEmpty() ? by : stoppedBy;
  }

  /** Likewise, a time after {@link #startClock}. */
  public synchronized void stopAfter(Duration time) {
    limit = time;
  }

  /** Runs an action at {@link #startClock}: when the first window is open, or can be opened. */
  public synchronized void whenReady(Runnable action) {
    onReady = action;
  }

  /**
   * Only the first call counts.
   *
   * @param guestTime a clock that runs while the guest does. Until the recorder has warmed up, only
   *     that counts towards the limit.
   */
  public synchronized void startClock(LongSupplier guestTime) {
    if (started == 0) {
      started = System.nanoTime();
      long base = guestTime.getAsLong();
      nanosRun =
          () -> Math.max(guestTime.getAsLong() - base, System.nanoTime() - started - WARM_UP_NANOS);
      onReady.run();
    }
  }

  /** What has stopped it, or empty. */
  public synchronized String stoppedBy() {
    if (limit != null && started != 0 && nanosRun.getAsLong() >= limit.toNanos()) {
      stop("its time limit");
    }
    return stoppedBy;
  }

  synchronized void toggle(String by) {
    toggles++;
    toggledBy = by;
  }

  public synchronized boolean isOpeningDue() {
    return toggles > 2 * windowsOpened;
  }

  public synchronized void opened() {
    windowsOpened++;
  }

  /** What asks for the open window to be closed, or empty. */
  public synchronized String closedBy() {
    return toggles >= 2 * windowsOpened && toggles > 0 ? toggledBy : stoppedBy();
  }

  /** If something else closed the window, the next signal opens one. */
  public synchronized void closed() {
    toggles = toggles == 0 ? 0 : Math.max(toggles, 2 * windowsOpened);
  }
}
