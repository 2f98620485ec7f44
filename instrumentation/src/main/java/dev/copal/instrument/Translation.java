package dev.copal.instrument;

import dev.copal.trace.model.Block;
import dev.copal.x86.ir.Lifted;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A block as machine code, made for one place in a code cache. All positions are offsets into it.
 *
 * @param block what a whole run logs; for a {@code rep} instruction, its last part
 * @param checkedEntry leaves if the log is full, and otherwise goes on to {@code entry}
 * @param assisted the block's one instruction, if it logs nothing itself and the tracer has to
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record Translation(
    Block block,
    byte[] code,
    int checkedEntry,
    int entry,
    List<Link> links,
    FaultMap faults,
    @Nullable Lifted assisted) {
  /** A jump's 32-bit displacement, for the code cache to aim at a guest address's code. */
  public record Link(int offset, long target) {}

  /**
   * Where a translation goes.
   *
   * @param stub what {@link Routines#stub} made for its guest address, with this {@code number}
   */
  public record Placement(long address, long stub, int number) {}
}
