package dev.copal.rerun.follow;

import dev.copal.trace.model.Event;
import dev.copal.trace.store.LightSegment;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** The events of a trace from some segment on, in the form of a light recording. */
public final class Cues {
  private final IntFunction<@Nullable LightSegment> segments;
  private final int endSegment;
  private int nextSegment;
  private LightSegment segment = new LightSegment(List.of(), new long[0]);
  private int index;

  /** They end before {@code endSegment}, or before the first that {@code segments} has none for. */
  public Cues(IntFunction<@Nullable LightSegment> segments, int first, int endSegment) {
    this.segments = segments;
    this.endSegment = endSegment;
    nextSegment = first;
  }

  /** The next event, or null at their end. */
  public @Nullable Event peek() {
    while (index == segment.events().size()) {
      LightSegment following = nextSegment < endSegment ? segments.apply(nextSegment) : null;
      if (following == null) {
        return null;
      }
      segment = following;
      index = 0;
      nextSegment++;
    }
    return segment.events().get(index).event();
  }

  /** The inputs of the event that has been peeked at. */
  public long[] inputs() {
    int from = index == 0 ? 0 : segment.events().get(index - 1).position();
    return Arrays.copyOfRange(segment.inputs(), from, segment.events().get(index).position());
  }

  public void skip() {
    index++;
  }

  /** The first segment that has not been begun. */
  public int nextSegment() {
    return nextSegment;
  }
}
