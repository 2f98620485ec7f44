package dev.copal.program.lines;

import dev.copal.base.Cancellation;
import dev.copal.index.Recording;
import dev.copal.index.tables.Scope;
import dev.copal.program.names.Symbols;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.BlockTable;
import dev.copal.trace.store.Segment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Each execution of a source line. It needs only the order of blocks, and no values. Thread-safe.
 */
public final class LineHits {
  /** A line began at an instruction. Several can begin at one, in optimised code. */
  public record Hit(long time, GuestThread thread, LineStart start) {}

  private final Recording recording;
  private final Symbols symbols;
  private final Map<Integer, BlockLines> byBlock = new ConcurrentHashMap<>();

  public LineHits(Recording recording, Symbols symbols) {
    this.recording = recording;
    this.symbols = symbols;
  }

  public Search all() {
    return new Search((_, lines) -> lines, false);
  }

  /** This looks at every block that ran, to tell from the index which segments have hits. */
  public Search of(Predicate<LineStart> wanted) {
    return new Search((_, lines) -> lines.keeping(wanted), true);
  }

  /**
   * Likewise for the stops of a breakpoint on a line, which leave out its later {@link LinePieces}.
   */
  public Search ofBreakpoint(String file, int line) {
    return new Search((block, lines) -> lines.forBreakpoint(block, symbols, file, line), true);
  }

  /** The hits of some lines. */
  public final class Search {
    private final BiFunction<Block, BlockLines, BlockLines> wanted;
    private final Map<Integer, BlockLines> kept = new ConcurrentHashMap<>();
    private final BitSet segments = new BitSet();

    /** The addresses at which it matters whether a jump led there. */
    private final LongPredicate dependsOnJump;

    private Search(BiFunction<Block, BlockLines, BlockLines> wanted, boolean narrow) {
      this.wanted = wanted;
      if (!narrow) {
        segments.set(0, recording.trace().segments().size());
        dependsOnJump = _ -> true;
        return;
      }
      BlockTable table = recording.trace().blocks();
      int[] ids = IntStream.range(0, table.idLimit()).filter(table::contains).toArray();
      Set<Long> targets = new HashSet<>();
      Set<Long> wantedTargets = new HashSet<>();
      BitSet blocks = new BitSet();
      for (int id : ids) {
        Cancellation.check();
        BlockLines lines = linesOf(table.get(id));
        blocks.set(id, !lines.first().isEmpty() || !lines.later().isEmpty());
        targets.add(lines.target());
        if (!lines.atTarget().isEmpty()) {
          wantedTargets.add(lines.target());
        }
      }
      for (int id : ids) {
        long pc = table.pc(id);
        if (targets.contains(pc) && !linesOf(table.get(id)).first().isEmpty()) {
          wantedTargets.add(pc);
        }
        if (wantedTargets.contains(pc)) {
          blocks.set(id);
        }
      }
      segments.or(recording.index().segmentsRunning(blocks, Scope.ANY));
      dependsOnJump = wantedTargets::contains;
    }

    /** Those that may have hits. */
    public BitSet segments() {
      return (BitSet) segments.clone();
    }

    /** In time order. */
    public List<Hit> in(int segment, Predicate<GuestThread> threads) {
      Segment decoded = recording.scannedSegment(segment);
      Timeline line = decoded.timeline();
      BlockLines[] lines = new BlockLines[line.blockCount()];
      Arrays.setAll(lines, number -> linesOf(line.block(number)));
      Map<GuestThread, Walk> walks = new HashMap<>();
      List<Hit> hits = new ArrayList<>();
      for (Timeline.Stretch stretch : line.stretches()) {
        GuestThread thread = stretch.thread();
        if (!threads.test(thread)) {
          continue;
        }
        Walk walk =
            walks.computeIfAbsent(
                thread,
                _ -> resume(thread, segment, line.block(line.blockNumberOf(stretch.firstRun()))));
        for (int run = stretch.firstRun(); run < stretch.endRun(); run++) {
          int number = line.blockNumberOf(run);
          if (line.block(number).ticks() == 0) {
            continue;
          }
          long time = decoded.info().startTime() + line.tickOf(run);
          for (LineStart start : walk.enter(line.block(number), lines[number])) {
            hits.add(new Hit(time, thread, start));
          }
          for (BlockLines.Later later : lines[number].later()) {
            hits.add(new Hit(time + later.instruction(), thread, later.start()));
          }
        }
      }
      return hits;
    }

    /** A thread's last block in an earlier segment is looked up only if it can matter. */
    private Walk resume(GuestThread thread, int segment, Block first) {
      var walk = new Walk();
      if (!dependsOnJump.test(first.pc())) {
        return walk;
      }
      for (SegmentInfo info : recording.trace().segments().subList(0, segment).reversed()) {
        Block last = info.threads().contains(thread) ? lastBlock(thread, info.number()) : null;
        if (last != null) {
          walk.enter(last, linesOf(last));
          break;
        }
      }
      return walk;
    }

    private BlockLines linesOf(Block block) {
      BlockLines lines = kept.get(block.id());
      if (lines == null) {
        BlockLines all = byBlock.get(block.id());
        if (all == null) {
          all = BlockLines.of(block, symbols);
          byBlock.put(block.id(), all);
        }
        lines = wanted.apply(block, all);
        kept.put(block.id(), lines);
      }
      return lines;
    }
  }

  private @Nullable Block lastBlock(GuestThread thread, int segment) {
    Timeline line = recording.scannedSegment(segment).timeline();
    for (Timeline.Stretch stretch : line.stretches().reversed()) {
      for (int run = stretch.endRun() - 1;
          run >= stretch.firstRun() && stretch.thread().equals(thread);
          run--) {
        Block block = line.block(line.blockNumberOf(run));
        if (block.ticks() > 0) {
          return block;
        }
      }
    }
    return null;
  }

  /** One thread's way from block to block. */
  private static final class Walk {
    private @Nullable Block last;
    private @Nullable BlockLines lastLines;

    /** The block whose jump a signal handler has come in the middle of. */
    private @Nullable BlockLines interrupted;

    /** Gives the lines that begin at the block's first instruction. */
    List<LineStart> enter(Block block, BlockLines lines) {
      BlockLines from = lastLines;
      if (last != null
          && from != null
          && block.pc() != last.endPc()
          && block.pc() != from.target()) {
        if (from.target() != BlockLines.NO_TARGET) {
          interrupted = from;
        } else if (last.exit() == Block.Exit.SYSCALL) {
          from = interrupted;
          interrupted = null;
        }
      }
      last = block;
      lastLines = lines;
      return from != null && from.target() == block.pc() ? from.atTarget() : lines.first();
    }
  }
}
