package dev.copal.program.calls;

import dev.copal.index.Recording;
import dev.copal.trace.model.GuestThread;

/** One call. It is identified by its time, which is that of the callee's first instruction. */
public final class Call {
  public static final long NO_PARENT = -1;
  static final long[] NO_ARGUMENTS = {};

  private final long time;
  private final GuestThread thread;
  private final Callee callee;
  private final long[] arguments;
  private long endTime = Recording.NEVER;
  private boolean returned;
  private long result;

  Call(long time, GuestThread thread, Callee callee, long[] arguments) {
    this.time = time;
    this.thread = thread;
    this.callee = callee;
    this.arguments = arguments;
  }

  public long time() {
    return time;
  }

  public GuestThread thread() {
    return thread;
  }

  public Callee callee() {
    return callee;
  }

  boolean hasArguments() {
    return arguments.length > 0;
  }

  /**
   * One of the six integer registers. Only {@link Calls#enteredIn} gives calls that have them all.
   */
  public long argument(int number) {
    return arguments[number];
  }

  /** The instruction that returned from it or unwound it, or {@link Recording#NEVER}. */
  public long endTime() {
    return endTime;
  }

  public boolean returned() {
    return returned;
  }

  /** What rax held, if it {@link #returned}. */
  public long result() {
    return result;
  }

  /** A call from the index has its end already, and is shared: it must not be written again. */
  void end(long when, boolean byReturn, long rax) {
    if (endTime == Recording.NEVER) {
      endTime = when;
      returned = byReturn;
      result = byReturn ? rax : 0;
    }
  }
}
