package dev.copal.writer;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.replay.Machine;
import dev.copal.trace.replay.RecipeStep;
import dev.copal.trace.store.ByteWriter;
import dev.copal.trace.store.ChangeCodec;
import dev.copal.trace.store.EventCodec;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Segments that pack into a few kilobytes, but would take hours or gigabytes to decode. */
class SegmentLimitsTest {
  @Test
  void tooManyStepsAreRefusedBeforeAnyRuns() {
    long[] steps = new long[1 << 17];
    for (int i = 0; i < steps.length; i += 2) {
      steps[i] = RecipeStep.of(RecipeStep.SUM, 0, 0, 0, 0, Long.SIZE);
    }
    Block[] blocks = {Samples.block(1, 1, Block.Exit.JUMP, 0, steps)};
    int runs = 1 << 17;
    var events = List.of(new Timeline.Placed(0, new Event.Switch(Samples.THREAD)));
    Timeline timeline = new Timeline(blocks, new int[runs], events);

    assertThatThrownBy(() -> new Machine(0).start(timeline, true))
        .hasMessage("a segment runs too many steps");
  }

  @Test
  void tooManyEventsAreRefused() {
    ByteWriter out = new ByteWriter();
    for (int i = 0; i <= 1 << 22; i++) {
      out.unsigned(0);
      ChangeCodec.numbers(out, 1, 0);
    }

    assertThatThrownBy(() -> EventCodec.unpackFromSegment(out.toArray()))
        .hasMessage("a segment has too many events");
  }
}
