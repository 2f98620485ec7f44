package dev.copal.writer;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.Flags;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.replay.SegmentSummarizer;
import dev.copal.trace.store.EncodedSegment;
import dev.copal.trace.store.EventCodec;
import dev.copal.trace.store.Segment;
import dev.copal.trace.store.SequenceCodec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns raw segments into stored ones. It reuses its buffers, so it is for one thread. */
public final class SegmentEncoder {
  private final Replay replay = new Replay();
  private final List<Block> blocks = new ArrayList<>();

  /** By block id: 1 + its number in this segment in the low half, its log words in the high. */
  private long[] known = {};

  private int[] runs = {};
  private int[] runTicks = {};
  private int runCount;

  public EncodedSegment encode(RawSegment raw, SegmentSummarizer<?> summarizer) {
    List<Timeline.Placed> events = findRuns(raw);
    Block[] used = blocks.toArray(Block[]::new);
    Timeline timeline = new Timeline(used, runs, runCount, runTicks, events);
    Register mismatch = null;
    replay.begin(timeline, Replay.Detail.MEMORY, raw.log);
    replay.machine.surprises.expect(raw.words);
    summarizer.begin(timeline);
    while (replay.advance()) {
      summarizer.accept(replay);
      if (mismatch == null && replay.event() instanceof Event.Checkpoint(long[] real)) {
        mismatch = firstDifference(replay.registersBeforeEvent(), real);
      }
    }
    return new EncodedSegment(
        Segment.pack(
            SequenceCodec.pack(used, runs, runCount), timeline, replay.machine.surprises.pack()),
        timeline.ticks(),
        timeline.instructions(),
        timeline.threads(),
        used,
        EventCodec.packForJournal(
            timeline,
            c ->
                !(c instanceof Change.Effect
                    || c instanceof Change.SyscallEdge
                    || c instanceof Change.Note)),
        EventCodec.packForJournal(
            timeline,
            c ->
                c instanceof Change.SyscallEdge
                    || c instanceof Change.SwitchedOut
                    || c instanceof Change.Note),
        mismatch);
  }

  /** Splits the log into runs, and returns the events placed among those. */
  private List<Timeline.Placed> findRuns(RawSegment raw) {
    blocks.forEach(block -> known[block.id()] = 0);
    blocks.clear();
    if (known.length < raw.blocksById.length) {
      known = new long[raw.blocksById.length];
    }
    if (runs.length <= raw.words) {
      runs = new int[raw.log.length + 1];
      runTicks = new int[runs.length];
    }
    runCount = 0;
    List<Timeline.Placed> events = new ArrayList<>();
    int position = 0;
    for (Timeline.Placed placed : raw.events) {
      scan(raw, position, placed.position());
      position = placed.position();
      events.add(new Timeline.Placed(runCount, placed.event()));
    }
    scan(raw, position, raw.words);
    return events;
  }

  private void scan(RawSegment raw, int position, int end) {
    long[] log = raw.log;
    int count = runCount;
    while (position < end) {
      long id = log[position];
      long entry = id >= 0 && id < known.length ? known[(int) id] : 0;
      if (entry == 0) {
        entry = meet(raw.blocksById, id);
      }
      runs[count++] = (int) entry - 1;
      position += (int) (entry >>> Integer.SIZE);
    }
    if (position != end) {
      throw overwritten();
    }
    runCount = count;
  }

  private long meet(Block[] blocksById, long id) {
    if (id < 0 || id >= blocksById.length || blocksById[(int) id] == null) {
      throw overwritten();
    }
    Block block = blocksById[(int) id];
    blocks.add(block);
    long entry = (long) block.logWords() << Integer.SIZE | blocks.size();
    known[block.id()] = entry;
    return entry;
  }

  private static TraceException overwritten() {
    return new TraceException("the log is garbled: the program may have written over it");
  }

  private static @Nullable Register firstDifference(long @Nullable [] derived, long[] real) {
    if (derived == null) {
      return null;
    }
    derived[Register.RFLAGS] ^=
        (derived[Register.RFLAGS] ^ real[Register.RFLAGS]) & Flags.ARITHMETIC;
    int slot = Arrays.mismatch(derived, real);
    return slot < 0 ? null : Register.at(slot);
  }
}
