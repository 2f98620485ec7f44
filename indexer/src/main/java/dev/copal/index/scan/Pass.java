package dev.copal.index.scan;

import dev.copal.trace.model.SegmentInfo;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * An analysis of a whole trace, for {@link Scan} to run. It has two halves: {@link #map} makes a
 * part from each segment by itself, on any thread, and {@link #fold} takes the parts in order, on
 * one.
 *
 * @param <P> what it makes of one segment
 */
public interface Pass<P> {
  /** A segment that no pass wants is not read. */
  default boolean wants(SegmentInfo segment) {
    return true;
  }

  /**
   * Starts on a segment. The part is asked for after any {@link ScannedSegment#observe}d replay.
   */
  Supplier<P> map(ScannedSegment segment);

  /** Takes the next part. A replay that is observed from here runs next, and so in order too. */
  void fold(ScannedSegment segment, P part);

  /** Whether it needs no more segments. */
  default boolean isDone() {
    return false;
  }

  /** A pass that observes no replay. */
  static <P> Pass<P> of(Function<ScannedSegment, P> map, Consumer<P> fold) {
    return of(_ -> true, map, fold);
  }

  /** Likewise, over some of the segments. */
  static <P> Pass<P> of(
      Predicate<SegmentInfo> wanted, Function<ScannedSegment, P> map, Consumer<P> fold) {
    return new Pass<>() {
      @Override
      public boolean wants(SegmentInfo segment) {
        return wanted.test(segment);
      }

      @Override
      public Supplier<P> map(ScannedSegment segment) {
        P part = map.apply(segment);
        return () -> part;
      }

      @Override
      public void fold(ScannedSegment segment, P part) {
        fold.accept(part);
      }
    };
  }

  /**
   * A pass whose work all depends on what came before. The other cores only decode ahead for it.
   */
  static Pass<ScannedSegment> inOrder(Consumer<ScannedSegment> fold) {
    return of(ScannedSegment::decodeNow, fold);
  }
}
