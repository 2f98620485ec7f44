package dev.copal.sql.duckdb;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * Slows the thread that waits for a streaming result. With nothing to do it spins, asking for each
 * scan's progress, and so takes a core from the Java code that it is waiting for.
 */
final class SpinBrake {
  /** A thread that asks again this soon has done no work in between. */
  private static final long SPIN_NANOS = 50_000;

  /** A shorter wait is not worth the delay that a sleep adds to its end. */
  private static final long PATIENCE_NANOS = 2_000_000;

  private static final long SLEEP_NANOS = 500_000;

  private final AtomicInteger reading = new AtomicInteger();
  private volatile long lastActive = System.nanoTime();
  private volatile long lastAsked = System.nanoTime();

  void startRead() {
    lastActive = System.nanoTime();
    reading.incrementAndGet();
  }

  void endRead() {
    reading.decrementAndGet();
  }

  /** Sleeps briefly if the caller has long been spinning while a read goes on. */
  void asked() {
    long now = System.nanoTime();
    if (now - lastAsked > SPIN_NANOS) {
      lastActive = now;
    } else if (reading.get() > 0 && now - lastActive > PATIENCE_NANOS) {
      LockSupport.parkNanos(SLEEP_NANOS);
      now = System.nanoTime();
    }
    lastAsked = now;
  }
}
