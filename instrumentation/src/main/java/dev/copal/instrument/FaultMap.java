package dev.copal.instrument;

import java.util.Arrays;

/**
 * Maps each offset of a translation that can fault to the guest's state there, so that the guest
 * can be shown the fault at its own instruction and with its own registers.
 */
public final class FaultMap {
  /**
   * How things stand at a fault.
   *
   * @param completed how many of the block's instructions are done
   * @param unlogged whether one more has run, and the fault is in the code that logs it. Only
   *     alignment checking does that, on CPUs that apply it to vectors.
   * @param spilled a bit for each general register whose value is in its {@link Layout#spill}
   * @param retryAt if not 0, the fault is that of a load of ours, and the guest's own instruction
   *     at this offset has to raise the true one
   */
  public record FaultSite(int completed, boolean unlogged, int spilled, int retryAt) {}

  private static final int FIELDS = 4;

  private int[] entries = new int[8 * FIELDS];
  private int size;
  private int held;

  /** Counts these registers as spilled in all marks from now on. */
  void hold(int registers) {
    held = registers;
  }

  /**
   * Notes the state that holds from an offset until the next mark. Returns the mark's number.
   *
   * @param completed how many instructions are done; inverted, as by {@code ~}, if the next one has
   *     run too but is not logged
   */
  int mark(int offset, int completed, int spilled) {
    if (size == entries.length) {
      entries = Arrays.copyOf(entries, 2 * size);
    }
    entries[size++] = offset;
    entries[size++] = completed;
    entries[size++] = spilled | held;
    entries[size++] = 0;
    return size / FIELDS - 1;
  }

  /**
   * Makes a thread that faults under a mark go on at an offset, where the guest's own instruction
   * raises the true fault.
   */
  void retry(int mark, int offset) {
    entries[(mark + 1) * FIELDS - 1] = offset;
  }

  public FaultSite at(int offset) {
    for (int i = size - FIELDS; i >= 0; i -= FIELDS) {
      if (entries[i] <= offset) {
        int completed = entries[i + 1];
        return new FaultSite(
            Math.max(completed, ~completed), completed < 0, entries[i + 2], entries[i + 3]);
      }
    }
    return new FaultSite(0, false, 0, 0);
  }
}
