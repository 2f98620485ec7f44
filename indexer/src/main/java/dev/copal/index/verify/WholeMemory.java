package dev.copal.index.verify;

import dev.copal.base.Cancellation;
import dev.copal.index.Recording;
import dev.copal.trace.model.SegmentInfo;

/**
 * All memory just before a time, from one pass over the trace. That is quicker than looking up most
 * of a large heap, which replays the same segments for each piece.
 */
public final class WholeMemory {
  private final MemoryCheck model;

  public WholeMemory(Recording recording, long time) {
    model = new MemoryCheck(recording);
    model.mendFrom(Recording.NEVER, _ -> {});
    for (SegmentInfo info : recording.trace().segments()) {
      if (info.startTime() < time) {
        Cancellation.check();
        model.check(recording.trace().segment(info.number()), time);
      }
    }
  }

  /** With zeros where nothing is mapped. */
  public byte[] read(int space, long address, int length) {
    return model.read(space, address, length);
  }
}
