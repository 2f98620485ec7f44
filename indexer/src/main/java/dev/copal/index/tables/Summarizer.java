package dev.copal.index.tables;

import static dev.copal.index.tables.Masks.PAGE_BITS;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.replay.SegmentSummarizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Makes and compresses the tables of one segment after another. It is for one thread. */
public final class Summarizer implements SegmentSummarizer<Summary> {
  /** For each block number: how often it ran, its first run and its last. */
  private static final int BLOCK_WORDS = 3;

  private record Owner(PageTally tally, List<Timeline.Stretch> stretches) {}

  private final LineCache lines = new LineCache();
  private final Map<Scope, Owner> owners = new LinkedHashMap<>();

  /** Most segments have one process, and reusing its tally saves growing one each time. */
  private final PageTally firstTally = new PageTally();

  private @Nullable Timeline timeline;
  private int[] blockRuns = {};
  private int[] blocksSeen = {};

  @Override
  public void begin(Timeline started) {
    timeline = started;
    lines.flush();
    owners.clear();
    firstTally.clear();
    if (blocksSeen.length < started.blockCount()) {
      blocksSeen = new int[2 * started.blockCount()];
      blockRuns = new int[BLOCK_WORDS * blocksSeen.length];
    }
  }

  @Override
  public void accept(Replay replay) {
    switch (replay.event()) {
      case null -> lines.addAll(replay.accesses());
      case Event.Switch(GuestThread thread) -> lines.switchTo(ownerOf(thread).tally());
      case Event.KernelStep step -> {
        for (Change change : step.changes()) {
          if (change instanceof Change.MemoryWrite(long address, byte[] bytes)) {
            lines.add(address, bytes.length, true, replay.tick() - 1);
          }
        }
      }
      default -> {}
    }
  }

  @Override
  public Summary end() {
    Timeline line = Objects.requireNonNull(timeline);
    lines.flush();
    line.stretches().forEach(stretch -> ownerOf(stretch.thread()).stretches().add(stretch));
    Summary summary = new Summary();
    owners.forEach((scope, owner) -> owner.tally().addTo(summary, scope, blocksOf(line, owner)));
    return summary;
  }

  private Owner ownerOf(GuestThread thread) {
    PageTally reusable = owners.isEmpty() ? firstTally : null;
    return owners.computeIfAbsent(
        Scope.of(thread),
        _ -> new Owner(reusable != null ? reusable : new PageTally(), new ArrayList<>()));
  }

  /** Counts an owner's runs, and adds their executions to its pages. */
  private BlockColumn blocksOf(Timeline line, Owner owner) {
    int seen = 0;
    for (Timeline.Stretch stretch : owner.stretches()) {
      seen = countRuns(line, stretch, seen);
    }
    long[] sorted = new long[seen];
    for (int i = 0; i < seen; i++) {
      Block block = line.block(blocksSeen[i]);
      int at = BLOCK_WORDS * blocksSeen[i];
      int count = blockRuns[at];
      execute(
          owner.tally(),
          block,
          count,
          line.tickOf(blockRuns[at + 1]),
          line.tickOf(blockRuns[at + 2]));
      sorted[i] = (long) block.id() << Integer.SIZE | count;
      blockRuns[at] = 0;
    }
    Arrays.sort(sorted);
    int[] ids = new int[seen];
    for (int i = 0; i < seen; i++) {
      ids[i] = (int) (sorted[i] >>> Integer.SIZE);
      sorted[i] = (int) sorted[i];
    }
    return new BlockColumn(ids, sorted, BlockColumn.NO_SEGMENTS);
  }

  private int countRuns(Timeline line, Timeline.Stretch stretch, int seen) {
    int[] blockRuns = this.blockRuns;
    for (int run = stretch.firstRun(), end = stretch.endRun(); run < end; run++) {
      int number = line.blockNumberOf(run);
      int at = BLOCK_WORDS * number;
      if (blockRuns[at]++ == 0) {
        blocksSeen[seen++] = number;
        blockRuns[at + 1] = run;
      }
      blockRuns[at + 2] = run;
    }
    return seen;
  }

  private static void execute(PageTally tally, Block block, long runs, int first, int last) {
    int ticks = block.ticks();
    if (ticks > 0 && block.pc() >> PAGE_BITS == (block.endPc() - 1) >> PAGE_BITS) {
      tally.execute(block.pc(), runs * ticks, first, last + ticks - 1);
      return;
    }
    for (int i = 0; i < ticks; i++) {
      tally.execute(block.pcOf(i), runs, first + i, last + i);
    }
  }
}
