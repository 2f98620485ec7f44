package dev.copal.index.lookup;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.GuestThread;
import org.jspecify.annotations.Nullable;

/**
 * What took one tick: an instruction of a block, or else a step of the kernel.
 *
 * @param instruction its place in the block
 */
public record Tick(long time, GuestThread thread, long pc, @Nullable Block block, int instruction) {
  public boolean byKernel() {
    return block == null;
  }
}
