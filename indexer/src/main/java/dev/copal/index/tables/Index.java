package dev.copal.index.tables;

import static dev.copal.index.tables.GroupTally.SEGMENTS;
import static dev.copal.index.tables.Masks.PAGE_BITS;

import dev.copal.base.Cache;
import dev.copal.base.Progress;
import dev.copal.index.tables.TableFile.Chunk;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.replay.ReplayPool;
import dev.copal.trace.store.BlockTable;
import dev.copal.trace.store.Segment;
import dev.copal.trace.store.Trace;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Says which segments to look in. Files are read when first needed, and the index is rebuilt if one
 * turns out to be damaged. Ranges end before {@code end}, in signed order. Thread-safe.
 */
public final class Index {
  public static final int NO_SEGMENT = -1;

  private record Name(boolean group, int number) {}

  private record Place(Name file, int chunk) {}

  private final Trace trace;
  private final Progress progress;
  private final int segmentCount;
  private final Cache<Name, TableFile> files;
  private final Cache<Place, Footprint> footprints;
  private final Cache<Place, BlockColumn> blocks;
  private volatile IndexCatalog catalog;

  private Index(Trace trace, Progress progress, IndexCatalog catalog) {
    this.trace = trace;
    this.progress = progress;
    this.catalog = catalog;
    segmentCount = trace.segments().size();
    files = trace.budget().newCache(TableFile::weight);
    footprints = trace.budget().newCache(Footprint::weight);
    blocks = trace.budget().newCache(BlockColumn::weight);
  }

  /** Opens a trace's index, building it first if it is missing, stale or damaged. */
  public static Index open(Trace trace, Progress progress) {
    trace.requireEffects();
    IndexCatalog stored;
    try {
      stored = storedCatalog(trace);
    } catch (TraceException damaged) {
      stored = null;
    }
    return new Index(
        trace, progress, stored != null ? stored : IndexBuild.anywhere(trace, progress));
  }

  /** Builds a trace's index afresh, inside the trace. */
  public static void rebuild(Trace trace, Progress progress) {
    trace.requireEffects();
    IndexBuild.inTrace(trace, progress);
  }

  /**
   * Checks every file of the stored index and throws at damage. False if it is missing or stale.
   */
  public static boolean check(Trace trace) {
    IndexCatalog stored = storedCatalog(trace);
    for (int segment = 0; stored != null && segment < trace.segments().size(); segment++) {
      stored.readSegment(segment);
      if (segment % SEGMENTS == 0) {
        stored.readGroup(segment / SEGMENTS);
      }
    }
    return stored != null;
  }

  /** The segments in which a matching thread appears. */
  public BitSet segmentsOf(Predicate<GuestThread> wanted) {
    BitSet found = new BitSet();
    for (SegmentInfo info : trace.segments()) {
      found.set(info.number(), info.threads().stream().anyMatch(wanted));
    }
    return found;
  }

  /** The ids of the blocks that have code from one address to another. */
  public BitSet blocksWithin(long first, long last) {
    BlockTable table = trace.blocks();
    BitSet found = new BitSet();
    for (int id = 0; id < table.idLimit(); id++) {
      if (table.pc(id) <= last && table.endPc(id) > first && table.contains(id)) {
        found.set(id);
      }
    }
    return found;
  }

  /** Exactly the segments that ran any of these blocks. */
  public BitSet segmentsRunning(BitSet blockIds, Scope scope) {
    long[] found = new long[groupCount()];
    for (int group = 0; group < found.length && !blockIds.isEmpty(); group++) {
      Name name = new Name(true, group);
      List<Chunk> chunks = file(name).chunks();
      for (int i = 0; i < chunks.size(); i++) {
        Chunk chunk = chunks.get(i);
        if (scope.includes(chunk.owner())) {
          found[group] |=
              blocks.get(new Place(name, i), _ -> chunk.blocks()).segmentsRunning(blockIds);
        }
      }
    }
    return BitSet.valueOf(found);
  }

  /**
   * Of some segments, those that may have used a range: exactly those that wrote a byte of it,
   * those that read one (and in a busy stretch, some that only read the same 64-byte line), or
   * those that ran a block with code in it.
   */
  public BitSet segmentsUsing(Use use, Scope scope, long start, long end, BitSet among) {
    if (use == Use.EXECUTE) {
      BitSet running =
          segmentsRunning(start < end ? blocksWithin(start, end - 1) : new BitSet(), scope);
      running.and(among);
      return running;
    }
    long[] candidates = among.toLongArray();
    BitSet found = new BitSet();
    boolean write = use == Use.WRITE;
    for (int group = 0; group < candidates.length; group++) {
      long left = candidates[group];
      left &= left == 0 ? 0 : touching(new Name(true, group), write, scope, start, end);
      for (; left != 0; left &= left - 1) {
        int segment = group * SEGMENTS + Long.numberOfTrailingZeros(left);
        found.set(segment, touching(new Name(false, segment), write, scope, start, end) != 0);
      }
    }
    return found;
  }

  /**
   * Of the segments from {@code low} to {@code high} that {@link #segmentsUsing} would give for
   * reads or writes, the last or the first; or {@link #NO_SEGMENT}.
   */
  public int nearestSegment(
      boolean write, Scope scope, long start, long end, int low, int high, boolean last) {
    int lowest = Math.max(low, 0);
    int highest = Math.min(high, segmentCount - 1);
    while (lowest <= highest) {
      int base = (last ? highest : lowest) / SEGMENTS * SEGMENTS;
      long left =
          touching(new Name(true, base / SEGMENTS), write, scope, start, end)
              & Masks.between(Math.max(lowest - base, 0), Math.min(highest - base, Masks.LAST));
      while (left != 0) {
        long bit = last ? Long.highestOneBit(left) : Long.lowestOneBit(left);
        int segment = base + Long.numberOfTrailingZeros(bit);
        if (touching(new Name(false, segment), write, scope, start, end) != 0) {
          return segment;
        }
        left ^= bit;
      }
      if (last) {
        highest = base - 1;
      } else {
        lowest = base + SEGMENTS;
      }
    }
    return NO_SEGMENT;
  }

  /** A segment's rows of {@code page_effects}, by process and then by page. */
  public void pageEffects(int segment, Consumer<PageEffect> out) {
    long startTime = trace.segments().get(segment).startTime();
    List<Chunk> chunks = file(new Name(false, segment)).chunks();
    if (chunks.stream().allMatch(Chunk::hasTimes)) {
      chunks.forEach(chunk -> chunk.pageEffects(startTime).forEach(out));
      return;
    }
    Segment scattered = trace.segment(segment);
    ReplaySummarizer summarizer = new ReplaySummarizer(true);
    ReplayPool.replay(scattered, Replay.Detail.MEMORY, summarizer::accept);
    for (Summary.Part part : summarizer.end(scattered.timeline()).parts) {
      long[] pages = Arrays.copyOf(part.footprint().pages, part.footprint().size);
      PageTally.effects(part.owner(), pages, part.times(), startTime).forEach(out);
    }
  }

  /** How often each block ran in one segment. */
  public List<BlockRuns> blockRuns(int segment) {
    return sumRuns(List.of(new Name(false, segment)));
  }

  /** How often each block ran in all. */
  public List<BlockRuns> blockRuns() {
    List<Name> groups = new ArrayList<>();
    for (int group = 0; group < groupCount(); group++) {
      groups.add(new Name(true, group));
    }
    return sumRuns(groups);
  }

  private List<BlockRuns> sumRuns(List<Name> names) {
    Map<Scope, BlockColumn> totals = new LinkedHashMap<>();
    for (Name name : names) {
      for (Chunk chunk : file(name).chunks()) {
        BlockColumn column = chunk.blocks();
        if (column.ids().length > 0) {
          totals.merge(chunk.owner(), column, BlockColumn::plus);
        }
      }
    }
    List<BlockRuns> runs = new ArrayList<>();
    totals.forEach(
        (owner, sum) ->
            runs.add(new BlockRuns(owner.pid(), owner.space(), sum.ids(), sum.counts())));
    return runs;
  }

  private long touching(Name name, boolean write, Scope scope, long start, long end) {
    List<Chunk> chunks = start < end ? file(name).chunks() : List.of();
    long segments = 0;
    for (int i = 0; i < chunks.size() && (name.group() || segments == 0); i++) {
      Chunk chunk = chunks.get(i);
      if (chunk.lastPage() >= start >> PAGE_BITS
          && chunk.firstPage() <= (end - 1) >> PAGE_BITS
          && scope.includes(chunk.owner())) {
        Footprint footprint =
            footprints.get(new Place(name, i), _ -> chunk.footprint(name.group()));
        segments |= footprint.segmentsTouching(write, start, end - 1);
      }
    }
    return segments;
  }

  private int groupCount() {
    return Math.ceilDiv(segmentCount, SEGMENTS);
  }

  private TableFile file(Name name) {
    return files.get(name, this::readOrRebuild);
  }

  private TableFile readOrRebuild(Name name) {
    IndexCatalog tried = catalog;
    try {
      return read(tried, name);
    } catch (TraceException damaged) {
      return read(rebuiltSince(tried), name);
    }
  }

  private synchronized IndexCatalog rebuiltSince(IndexCatalog tried) {
    if (catalog == tried) {
      catalog = IndexBuild.anywhere(trace, progress);
    }
    return catalog;
  }

  private static TableFile read(IndexCatalog from, Name name) {
    return name.group() ? from.readGroup(name.number()) : from.readSegment(name.number());
  }

  private static @Nullable IndexCatalog storedCatalog(Trace trace) {
    return IndexCatalog.read(trace.directory().resolve(IndexCatalog.DIRECTORY), trace);
  }
}
