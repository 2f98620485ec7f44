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

  /** Only in a light segment, which has these in place of runs of blocks. */
  sealed interface Light extends Event {}

  /**
   * The thread runs some instructions. Their inputs are the segment's words since the previous
   * event.
   */
  record Ran(long instructions) implements Light {}

  /** The thread's next instruction is at this address, because the kernel has put it there. */
  record At(long pc) implements Light {}

  /** What the thread's registers hash to, against which running it again is checked. */
  record Digest(long value) implements Light {
    private static final long MIXER = 0x9e37_79b9_7f4a_7c15L;

    /** Of the pc and the slots up to {@code gs_base}. */
    public static Digest of(long pc, long[] registers) {
      long value = pc;
      for (int slot = 0; slot <= Register.GS_BASE; slot++) {
        value = Long.rotateLeft(value * MIXER, Integer.SIZE) + registers[slot];
      }
      return new Digest(value);
    }
  }

  /**
   * The next instruction does only some of its work, and is then still to be run. It is a {@code
   * rep} that leaves this count and these flags, or a gather or scatter that faults.
   */
  record Unfinished(long count, long flags) implements Light {}

  /** The next instruction is of the xsave family, and writes this. */
  record Saved(List<Change.MemoryWrite> writes) implements Light {}
}
