package dev.copal.index.tables;

import static dev.copal.index.tables.Masks.PAGE_BITS;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.replay.PageAccesses;
import dev.copal.trace.replay.SegmentSummarizer;
import dev.copal.trace.store.TransferLog;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes and compresses the tables of one segment after another. It is for one thread. */
public final class Summarizer implements SegmentSummarizer<Summary> {
  /** One process in one address space. */
  private static final class Owner {
    final PageTally pages;

    /** {@code | block's id:32 | runs:32 |}, as they were reported. */
    long[] runs = new long[Long.SIZE];

    int reports;

    Owner(PageTally pages) {
      this.pages = pages;
    }
  }

  private final boolean keepsAllTimes;
  private final Map<Scope, Owner> owners = new LinkedHashMap<>();

  /** Most segments have one process, and reusing its tally saves growing one each time. */
  private final PageTally firstTally = new PageTally();

  private Owner owner = new Owner(firstTally);
  private final BitSet reported = new BitSet();
  private int[] runsById = {};

  public Summarizer() {
    this(false);
  }

  Summarizer(boolean keepsAllTimes) {
    this.keepsAllTimes = keepsAllTimes;
  }

  @Override
  public void switchTo(GuestThread thread) {
    PageTally reusable = owners.isEmpty() ? firstTally : null;
    owner =
        owners.computeIfAbsent(
            Scope.of(thread), _ -> new Owner(reusable != null ? reusable : new PageTally()));
  }

  PageTally pages() {
    return owner.pages;
  }

  @Override
  public void accessed(long address, int size, boolean write, int tick) {
    owner.pages.access(address, size, write, tick);
  }

  @Override
  public void accessed(PageAccesses page) {
    owner.pages.access(page);
  }

  @Override
  public void ran(Block block, long runs, int firstTick, int lastTick) {
    if (owner.reports == owner.runs.length) {
      owner.runs = Arrays.copyOf(owner.runs, 2 * owner.reports);
    }
    owner.runs[owner.reports++] = ((long) block.id() << Integer.SIZE) | runs;
    int ticks = block.ticks();
    if (ticks > 0 && block.pc() >> PAGE_BITS == (block.endPc() - 1) >> PAGE_BITS) {
      owner.pages.execute(block.pc(), runs * ticks, firstTick, lastTick + ticks - 1);
      return;
    }
    for (int i = 0; i < ticks; i++) {
      owner.pages.execute(block.pcOf(i), runs, firstTick + i, lastTick + i);
    }
  }

  @Override
  public Summary end(TransferLog.@Nullable Packed transfers) {
    Summary summary =
        new Summary(keepsAllTimes, transfers == null ? null : TransferFile.pack(transfers));
    owners.forEach((scope, each) -> each.pages.addTo(summary, scope, blocksOf(each)));
    owners.clear();
    firstTally.clear();
    return summary;
  }

  /** Ids are dense, so a bit for each orders them sooner than a sort would. */
  private BlockColumn blocksOf(Owner each) {
    for (int i = 0; i < each.reports; i++) {
      int id = (int) (each.runs[i] >>> Integer.SIZE);
      if (id >= runsById.length) {
        runsById = Arrays.copyOf(runsById, 2 * id + Long.SIZE);
      }
      runsById[id] += (int) each.runs[i];
      reported.set(id);
    }
    int[] ids = new int[reported.cardinality()];
    long[] counts = new long[ids.length];
    for (int i = 0, id = -1; i < ids.length; i++) {
      id = reported.nextSetBit(id + 1);
      ids[i] = id;
      counts[i] = runsById[id];
      runsById[id] = 0;
    }
    reported.clear();
    return new BlockColumn(ids, counts, BlockColumn.NO_SEGMENTS);
  }
}
