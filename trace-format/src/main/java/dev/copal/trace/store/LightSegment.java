package dev.copal.trace.store;

import dev.copal.trace.model.Event;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.arrow.Batch;
import dev.copal.trace.store.arrow.BatchBuilder;
import dev.copal.trace.store.arrow.Column;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.List;

/**
 * A stretch of a run with only what is needed to run it again: every event, with counts of
 * instructions between them, and the inputs that those instructions could not compute.
 *
 * @param events each with how many words of the inputs have been used by its end
 */
@SuppressWarnings("ArrayRecordComponent") // Bulk data, never compared or changed.
public record LightSegment(List<Timeline.Placed> events, long[] inputs) {
  private static final Column EVENTS = Column.bytes("events");
  private static final Column INPUTS = Column.bytes("inputs");
  public static final byte[] SCHEMA = BatchBuilder.schema(List.of(EVENTS, INPUTS));
  private static final int COMPRESSION_LEVEL = 1;

  public byte[] pack() {
    ByteBuffer words = ByteBuffer.allocate(inputs.length * Long.BYTES);
    words.order(ByteOrder.LITTLE_ENDIAN).asLongBuffer().put(inputs);
    return new BatchBuilder(1, COMPRESSION_LEVEL)
        .bytes(EventCodec.packLight(events))
        .bytes(words.array())
        .build();
  }

  static boolean isIn(Batch batch) {
    return batch.has(INPUTS);
  }

  static LightSegment read(Batch batch, SegmentInfo info) {
    return batch.decode(
        () -> {
          List<Timeline.Placed> events = EventCodec.unpackLight(batch.bytes(EVENTS));
          LongBuffer words =
              ByteBuffer.wrap(batch.bytes(INPUTS)).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
          long[] inputs = new long[words.remaining()];
          words.get(inputs);
          Timeline.requireFirstSwitch(events);
          if (events.getLast().position() > inputs.length
              || ticksOf(events) != info.endTime() - info.startTime()) {
            throw new IllegalArgumentException("it is not as the journal describes it");
          }
          return new LightSegment(events, inputs);
        });
  }

  private static long ticksOf(List<Timeline.Placed> events) {
    long ticks = 0;
    for (Timeline.Placed placed : events) {
      if (placed.event() instanceof Event.Ran(long count)) {
        ticks = Math.addExact(ticks, count);
      } else if (placed.event() instanceof Event.KernelStep) {
        ticks++;
      }
    }
    return ticks;
  }
}
