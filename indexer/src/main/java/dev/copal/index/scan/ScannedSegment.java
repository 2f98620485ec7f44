package dev.copal.index.scan;

import dev.copal.base.Lazy;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.replay.ReplayPool;
import dev.copal.trace.store.Segment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/**
 * A segment as the passes of one scan share it: decoded at most once, and replayed once for all.
 */
public final class ScannedSegment {
  private final SegmentInfo info;
  private final Supplier<Segment> decoded;
  private final List<Consumer<Replay>> observers = new ArrayList<>();
  private Replay.Detail detail = Replay.Detail.MEMORY;

  ScannedSegment(SegmentInfo info, IntFunction<Segment> segments) {
    this.info = info;
    decoded = new Lazy<>(() -> segments.apply(info.number()));
  }

  public SegmentInfo info() {
    return info;
  }

  public int number() {
    return info.number();
  }

  /** A pass that needs only the journal never asks for this, and so reads no segment. */
  public Segment decoded() {
    return decoded.get();
  }

  /** Asks to be shown the segment's replay after each {@link Replay#advance}. */
  public void observe(Replay.Detail needed, Consumer<Replay> observer) {
    detail = needed == Replay.Detail.REGISTERS ? needed : detail;
    observers.add(observer);
  }

  ScannedSegment decodeNow() {
    var _ = decoded();
    return this;
  }

  void replayForObservers() {
    if (!observers.isEmpty()) {
      ReplayPool.replay(
          decoded(), detail, replay -> observers.forEach(each -> each.accept(replay)));
      observers.clear();
      detail = Replay.Detail.MEMORY;
    }
  }
}
