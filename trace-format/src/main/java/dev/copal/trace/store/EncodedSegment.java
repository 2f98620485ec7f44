package dev.copal.trace.store;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A segment that is ready to be appended to a trace, at whatever time that has reached.
 *
 * @param mismatch a register for which the recipes and a checkpoint disagreed, if there was one
 */
@SuppressWarnings("ArrayRecordComponent") // Bulk data, never compared or changed.
public record EncodedSegment(
    byte[] batch,
    long ticks,
    long instructions,
    List<GuestThread> threads,
    Block[] blocks,
    byte[] history,
    byte[] syscalls,
    @Nullable Register mismatch,
    boolean light) {
  /** What its file starts with. */
  public byte[] schema() {
    return light ? LightSegment.SCHEMA : Segment.SCHEMA;
  }
}
