package dev.copal.trace.replay;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.store.TransferLog;
import org.jspecify.annotations.Nullable;

/**
 * Hears what a segment did, as the encoder tallies it, so that an index can be built without a
 * replay. Each worker thread has its own, and gives it one segment after another. Between two calls
 * of {@link #switchTo}, things are reported in no particular order, and perhaps in several parts.
 *
 * @param <S> what it makes of a segment
 */
public interface SegmentSummarizer<S> {
  /** What follows happened in this thread's process and address space. */
  default void switchTo(GuestThread thread) {}

  /** One access, by an instruction or by the kernel. */
  default void accessed(long address, int size, boolean write, int tick) {}

  /** Accesses that each lay within one page. The array is used again afterwards. */
  default void accessed(PageAccesses page) {}

  /** Runs of a block, with the ticks at which the first and the last of them started. */
  default void ran(Block block, long runs, int firstTick, int lastTick) {}

  /**
   * Ends a segment, given the transfers of control that outlive the calls in it, if any were noted.
   */
  S end(TransferLog.@Nullable Packed transfers);

  /** For a recording with no index. */
  static SegmentSummarizer<Boolean> none() {
    return _ -> false;
  }
}
