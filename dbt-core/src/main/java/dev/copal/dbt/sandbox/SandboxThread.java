package dev.copal.dbt.sandbox;

import dev.copal.trace.model.Register;

/** A thread of a trace. The threads of an address space take turns in its one process. */
public final class SandboxThread {
  final int space;

  /** While the thread is its space's resident, those after {@code gs_base} are out of date. */
  final long[] slots = new long[Register.SLOTS];

  public long pc;

  /** False until the trace has given its registers. */
  public boolean known;

  public SandboxThread(int space) {
    this.space = space;
  }

  /** A copy of its slots, of which only those up to {@code gs_base} count. */
  public long[] general() {
    return slots.clone();
  }
}
