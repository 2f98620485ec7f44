package dev.copal.trace.store;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.replay.Machine;
import dev.copal.trace.replay.Surprises;
import dev.copal.trace.store.arrow.Batch;
import dev.copal.trace.store.arrow.BatchBuilder;
import dev.copal.trace.store.arrow.Column;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntFunction;

/**
 * A few million ticks of a trace, which decode without any other segment. Its file is one record
 * batch of one row. Immutable, so any number of {@code Replay}s can share it.
 */
public final class Segment {
  private static final Column CHOICES = Column.bytes("choices");
  private static final Column EDGES = Column.bytes("edges");
  private static final Column EVENTS = Column.bytes("events");
  private static final Column COUNTS = Column.bytes("site_counts");
  private static final Column GAPS = Column.bytes("site_gaps");
  private static final Column VALUES = Column.bytes("site_values");
  public static final byte[] SCHEMA =
      BatchBuilder.schema(List.of(CHOICES, EDGES, EVENTS, COUNTS, GAPS, VALUES));
  private static final int COMPRESSION_LEVEL = 1;

  /** A run or a logged value takes a word of the raw log, and that is cut at 32 MB. */
  private static final int MOST_RUNS = 1 << 24;

  private final Path file;
  private final SegmentInfo info;
  private final Batch batch;
  private final Timeline timeline;

  private Segment(Path file, SegmentInfo info, Batch batch, Timeline timeline) {
    this.file = file;
    this.info = info;
    this.batch = batch;
    this.timeline = timeline;
  }

  public SegmentInfo info() {
    return info;
  }

  public Timeline timeline() {
    return timeline;
  }

  public static byte[] pack(
      byte[] choices, byte[] edges, List<Timeline.Placed> events, Surprises.Packed values) {
    return new BatchBuilder(1, COMPRESSION_LEVEL)
        .bytes(choices)
        .bytes(edges)
        .bytes(EventCodec.packForSegment(events))
        .bytes(values.counts())
        .bytes(values.gaps())
        .bytes(values.values())
        .build();
  }

  static Segment read(Batch batch, SegmentInfo info, IntFunction<Block> blockById) {
    Path file = batch.file();
    try {
      SequenceCodec.Sequence sequence =
          SequenceCodec.unpack(
              batch.bytes(CHOICES, MOST_RUNS), batch.bytes(EDGES, MOST_RUNS), blockById);
      Timeline timeline =
          new Timeline(
              sequence.blocks(),
              sequence.runs(),
              EventCodec.unpackFromSegment(batch.bytes(EVENTS)));
      if (timeline.ticks() != info.endTime() - info.startTime()
          || timeline.instructions() != info.instructions()
          || !timeline.threads().equals(info.threads())) {
        throw TraceException.damaged(file, "it is not as the journal describes it");
      }
      return new Segment(file, info, batch, timeline);
    } catch (RuntimeException e) {
      throw TraceException.damaged(file, e);
    }
  }

  /** Gets a machine ready to decode it. */
  public void load(Machine machine, boolean detail) {
    try {
      machine.start(timeline, detail);
      machine.surprises.unpack(
          new Surprises.Packed(
              batch.bytes(COUNTS, MOST_RUNS), batch.bytes(GAPS, MOST_RUNS), batch.bytes(VALUES)));
    } catch (RuntimeException e) {
      throw TraceException.damaged(file, e);
    }
  }
}
