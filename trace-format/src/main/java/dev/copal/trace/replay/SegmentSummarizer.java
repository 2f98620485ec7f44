package dev.copal.trace.replay;

import dev.copal.trace.model.Timeline;

/**
 * Sees a segment's effects as the encoder works them out, so that an index can be built without a
 * second replay. Each worker thread has its own, and gives it one segment after another.
 *
 * @param <S> what it makes of a segment
 */
public interface SegmentSummarizer<S> {
  void begin(Timeline timeline);

  /** Called after each {@link Replay#advance} of a replay with {@link Replay.Detail#MEMORY}. */
  void accept(Replay replay);

  S end();

  /** For a recording with no index. */
  static SegmentSummarizer<Boolean> none() {
    return new SegmentSummarizer<>() {
      @Override
      public void begin(Timeline timeline) {}

      @Override
      public void accept(Replay replay) {}

      @Override
      public Boolean end() {
        return false;
      }
    };
  }
}
