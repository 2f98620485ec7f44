package dev.copal.trace.model;

import java.util.List;

/** What happens between runs of blocks. Only a {@link KernelStep} takes a tick. */
@SuppressWarnings("ArrayRecordComponent") // Bulk data, never compared or changed.
public sealed interface Event {
  /** What follows is this thread's doing. Every segment starts with one. */
  record Switch(GuestThread thread) implements Event {}

  /** The thread stops running for now, and will go on at this address. */
  record Pause(long pc) implements Event {}

  /**
   * The thread's registers as the CPU had them: see {@link Register}. There is one before a
   * thread's first instruction in each segment, and others to check the history against.
   */
  record Checkpoint(long[] registers) implements Event {}

  /** The kernel changes the guest, in the order given. {@code pc} is the instruction concerned. */
  record KernelStep(long pc, List<Change> changes) implements Event {}

  /** Something to know about the next tick, which is the instruction at {@code pc}. */
  record Remark(long pc, Change change) implements Event {}
}
