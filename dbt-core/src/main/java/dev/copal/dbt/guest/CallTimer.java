package dev.copal.dbt.guest;

import dev.copal.trace.model.Change;

/** Measures how long a thread's system call takes, from its first start to its last return. */
public final class CallTimer {
  private boolean running;
  private long started;
  private long returned;

  public void start() {
    running = true;
    started = System.nanoTime();
    returned = started;
  }

  /** The call has returned, though the kernel may yet restart it. */
  public void returned() {
    returned = System.nanoTime();
  }

  /** The nanoseconds of the call that has ended, unless it started before the recording. */
  public long take() {
    long nanos = running ? returned - started : Change.Clock.NO_CALL;
    running = false;
    return nanos;
  }
}
