package dev.copal.dbt.linux;

/**
 * Turns readings of the CPU's time stamp counter, which is all that translated code has, into
 * times.
 */
public final class TimeStamps {
  /** {@code rdtsc; shl rdx, 32; or rax, rdx; ret}. */
  private static final long READER = Libc.mapCode("0f 31 48 c1 e2 20 48 09 d0 c3");

  private final long firstStamp = read();
  private final long firstNanos = System.nanoTime();
  private long stamp;
  private double nanosPerCount;

  /** Compares the counter with the clock. Call it after the readings that are to be converted. */
  public void calibrate() {
    stamp = read();
    nanosPerCount = (double) (System.nanoTime() - firstNanos) / Math.max(1, stamp - firstStamp);
  }

  /** How long before the latest calibration a reading was. */
  public long nanosSince(long reading) {
    return Math.max(0, Math.round((stamp - reading) * nanosPerCount));
  }

  private static long read() {
    return Libc.call(READER, 0, 0, 0);
  }
}
