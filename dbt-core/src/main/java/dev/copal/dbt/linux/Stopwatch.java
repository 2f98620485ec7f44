package dev.copal.dbt.linux;

/** Adds up stretches of time. Thread-safe. */
public final class Stopwatch {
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

  /** Returns whether it was running. */
  public synchronized boolean stop() {
    boolean wasRunning = running;
    elapsed = nanos();
    running = false;
    return wasRunning;
  }

  public synchronized long nanos() {
    return running ? elapsed + System.nanoTime() - runningSince : elapsed;
  }
}
