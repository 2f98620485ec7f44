package dev.copal.index.lookup;

import dev.copal.base.Cache;
import dev.copal.index.tables.Index;
import dev.copal.index.tables.Scope;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.BlockTable;
import dev.copal.trace.store.Segment;
import dev.copal.trace.store.Trace;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds when instructions ran. No values are decoded. */
public final class Executions {
  private record Question(Scope scope, List<Long> pcs) {}

  /** The blocks that run one of some instructions, and the segments that run those. */
  private record Candidates(BitSet blocks, BitSet segments) {}

  private final Trace trace;
  private final SegmentCache segments;
  private final Supplier<Index> index;
  private final Cache<Question, Candidates> candidates;

  public Executions(Trace trace, SegmentCache segments, Supplier<Index> index) {
    this.trace = trace;
    this.segments = segments;
    this.index = index;
    candidates =
        trace
            .budget()
            .newCache(found -> (found.blocks().size() + found.segments().size()) / Byte.SIZE);
  }

  /** The last execution before a tick of an instruction at any of these addresses. */
  public @Nullable Tick last(Scope scope, long time, long... pcs) {
    return nearest(scope, time, pcs, true);
  }

  /** The first from a tick on. */
  public @Nullable Tick next(Scope scope, long time, long... pcs) {
    return nearest(scope, time, pcs, false);
  }

  private @Nullable Tick nearest(Scope scope, long time, long[] unsorted, boolean last) {
    long[] pcs = Arrays.stream(unsorted).sorted().toArray();
    Question question = new Question(scope, Arrays.stream(pcs).boxed().toList());
    Candidates found = candidates.get(question, _ -> candidates(scope, pcs));
    BitSet left = found.segments();
    int number = trace.segmentAt(time);
    while ((number = last ? left.previousSetBit(number) : left.nextSetBit(number)) >= 0) {
      Segment segment = segments.get(number);
      long startTime = segment.info().startTime();
      int limit = (int) (Math.clamp(time, startTime, segment.info().endTime()) - startTime);
      int tick = search(segment.timeline(), scope, pcs, found.blocks(), limit, last);
      if (tick >= 0) {
        return segments.tickAt(startTime + tick);
      }
      number += last ? -1 : 1;
    }
    return null;
  }

  private Candidates candidates(Scope scope, long[] pcs) {
    BlockTable table = trace.blocks();
    BitSet blocks = new BitSet();
    for (int id = 0; id < table.idLimit(); id++) {
      int place = Arrays.binarySearch(pcs, table.pc(id));
      int first = place < 0 ? ~place : place;
      if (first < pcs.length && pcs[first] < table.endPc(id) && table.contains(id)) {
        blocks.set(id, instructionsAt(table.get(id), pcs) != 0);
      }
    }
    return new Candidates(blocks, index.get().segmentsRunning(blocks, scope));
  }

  /** A bit for each instruction of a block that takes a tick at one of the addresses. */
  private static long instructionsAt(Block block, long[] pcs) {
    long found = 0;
    for (int i = 0; i < block.ticks(); i++) {
      found |= Arrays.binarySearch(pcs, block.pcOf(i)) >= 0 ? 1L << i : 0;
    }
    return found;
  }

  /** The last matching tick before the limit, or the first from it on, or -1. */
  private static int search(
      Timeline line, Scope scope, long[] pcs, BitSet blocks, int limit, boolean last) {
    int limitRun = line.firstRunFrom(limit);
    for (Timeline.Stretch stretch : last ? line.stretches().reversed() : line.stretches()) {
      int low = last ? stretch.firstRun() : Math.max(stretch.firstRun(), limitRun - 1);
      int high = last ? Math.min(stretch.endRun(), limitRun) : stretch.endRun();
      int count = low < high && scope.includes(stretch.thread()) ? high - low : 0;
      for (int done = 0; done < count; done++) {
        int run = last ? high - 1 - done : low + done;
        Block block = line.block(line.blockNumberOf(run));
        if (!blocks.get(block.id())) {
          continue;
        }
        int earlier = Math.max(0, limit - line.tickOf(run));
        long before = earlier >= Long.SIZE ? -1 : (1L << earlier) - 1;
        long found = instructionsAt(block, pcs) & (last ? before : ~before);
        if (found != 0) {
          long bit = last ? Long.highestOneBit(found) : found;
          return line.tickOf(run) + Long.numberOfTrailingZeros(bit);
        }
      }
    }
    return -1;
  }
}
