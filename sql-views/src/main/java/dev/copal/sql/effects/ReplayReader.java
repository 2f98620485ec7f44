package dev.copal.sql.effects;

import dev.copal.index.Recording;
import dev.copal.index.lookup.Tick;
import dev.copal.sql.duckdb.Chunk;
import dev.copal.sql.duckdb.Filter;
import dev.copal.sql.duckdb.PartitionReader;
import dev.copal.sql.duckdb.Ranges;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.replay.Effects;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.replay.ReplayPool;
import dev.copal.trace.store.Segment;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Reads the memory accesses or the register writes of segments, the kernel's among them. */
final class ReplayReader implements PartitionReader {
  private static final int MOST_SILENT_SEGMENTS = 2;

  private final Recording recording;
  private final EffectView view;
  private final IntFunction<Segment> segments;
  private final boolean isLong;
  private final Sites sites;
  private final RowBuffer rows;
  private final ThreadFilter threads;
  private final Ranges times;

  /** For registers, their first slots. */
  private final Ranges addresses;

  private final Ranges values;
  private final boolean filtersRows;
  private final boolean usesSites;
  private final boolean wantsInstructions;
  private final boolean wantsKernel;
  private final Queue<KernelWrites.Row> kernelRows = new ArrayDeque<>();

  /** The effects of the batch that become the next rows. */
  private final int[] chosen = new int[Chunk.CAPACITY];

  private @Nullable Timeline timeline;
  private @Nullable Replay borrowed;
  private TickWindow window = new TickWindow(0, 0, false);
  private long startTime;
  private GuestThread thread = new GuestThread(0, 0, 0);
  private int nextEffect;
  private int effectCount;
  private int nextEvent;
  private long kernelTime;
  private int kernelSite;

  /**
   * DuckDB can cancel a scan, or show its progress, only when it is handed rows. So after some
   * segments without any, a batch goes unfiltered: DuckDB applies the filter in any case.
   */
  private int segmentsSinceARow;

  ReplayReader(
      Recording recording,
      EffectView view,
      IntFunction<Segment> segments,
      boolean isLong,
      Filter filter,
      Sites sites,
      RowBuffer rows) {
    this.recording = recording;
    this.view = view;
    this.segments = segments;
    this.isLong = isLong;
    this.sites = sites;
    this.rows = rows;
    threads = ThreadFilter.of(filter);
    times = filter.ranges("time");
    addresses = filter.mentions("register") ? slotsOf(filter) : filter.ranges("address");
    values = filter.ranges("value");
    filtersRows = !addresses.isAll() || !values.isAll() || sites.filters();
    usesSites = rows.needsSites || sites.filters();
    wantsInstructions = filter.mayMatch("source", KernelWrites.source(false));
    wantsKernel = view.hasKernelRows() && filter.mayMatch("source", KernelWrites.source(true));
  }

  /** The first slots of the registers that a filter allows. */
  static Ranges slotsOf(Filter filter) {
    return Ranges.union(
        Register.on(Register.ZMM_SLOTS * Long.BYTES).stream()
            .filter(register -> filter.mayMatch("register", register.name()))
            .map(register -> Ranges.between(register.slot(), register.slot()))
            .toList());
  }

  @Override
  public void open(int partition) {
    Segment segment = segments.apply(partition);
    timeline = segment.timeline();
    if (usesSites) {
      sites.open(timeline);
    }
    window = TickWindow.of(segment.info(), times);
    startTime = segment.info().startTime();
    nextEvent = 0;
    segmentsSinceARow++;
    if (wantsInstructions) {
      Replay replay = ReplayPool.borrow();
      borrowed = replay;
      replay.start(segment, detail());
      replay.skipTo(window.first());
    }
  }

  @Override
  public int read(Chunk chunk) {
    while (rows.room() > 0) {
      if (nextEffect < effectCount) {
        int first = rows.count;
        gather();
        rows.setThread(first, thread);
        segmentsSinceARow = rows.count > first ? 0 : segmentsSinceARow;
      } else if (!kernelRows.isEmpty()) {
        KernelWrites.Row row = kernelRows.remove();
        if (addresses.contains(row.address())) {
          rows.add(kernelTime, thread, kernelSite, row.address(), row.bytes());
        }
      } else if (!(wantsInstructions ? advance() : advanceByEvent())) {
        break;
      }
    }
    int count = rows.flush(chunk);
    if (count == 0 && borrowed != null) {
      ReplayPool.giveBack(borrowed);
      borrowed = null;
    }
    return count;
  }

  /** A short scan shares the code that look-ups have compiled, which makes rows for reads too. */
  private Replay.Detail detail() {
    if (view == EffectView.REGISTER_WRITES) {
      return Replay.Detail.REGISTERS;
    }
    return view == EffectView.MEMORY_WRITES && isLong ? Replay.Detail.WRITES : Replay.Detail.MEMORY;
  }

  private Replay replay() {
    return Objects.requireNonNull(borrowed);
  }

  private Effects effects() {
    return view == EffectView.REGISTER_WRITES ? replay().registerWrites() : replay().accesses();
  }

  private boolean advance() {
    Replay replay = replay();
    if (!replay.advance(window.end())) {
      return false;
    }
    thread = replay.thread();
    nextEffect = 0;
    effectCount = threads.includes(thread) ? effects().count() : 0;
    if (replay.event() instanceof Event.KernelStep step) {
      queue(step, replay.tick() - 1);
    }
    return true;
  }

  /** The kernel's writes to memory are stored as they are, so they need no replay. */
  private boolean advanceByEvent() {
    Timeline line = Objects.requireNonNull(timeline);
    if (nextEvent == line.eventCount()) {
      return false;
    }
    thread = line.eventThread(nextEvent);
    if (line.event(nextEvent) instanceof Event.KernelStep step) {
      queue(step, line.eventTick(nextEvent));
    }
    nextEvent++;
    return true;
  }

  private void queue(Event.KernelStep step, int tick) {
    kernelTime = startTime + tick;
    if (wantsKernel && threads.includes(thread) && times.contains(kernelTime)) {
      kernelSite =
          usesSites ? sites.addKernelStep(new Tick(kernelTime, thread, step.pc(), null, 0)) : 0;
      kernelRows.addAll(
          view == EffectView.MEMORY_WRITES
              ? KernelWrites.toMemory(step)
              : KernelWrites.toRegisters(step, kernelTime, replay(), recording));
    }
  }

  /** Makes rows of some of the batch, and fills in only the columns that are wanted. */
  private void gather() {
    Effects effects = effects();
    int count = choose(effects);
    if ((filtersRows || window.hasGaps()) && segmentsSinceARow <= MOST_SILENT_SEGMENTS) {
      count = keepMatching(effects, count);
    }
    gatherPlaces(effects, count);
    if (rows.needsSites) {
      gatherSites(effects, count);
    }
    if (rows.needsValues) {
      gatherValues(effects, count);
    }
    rows.count += count;
  }

  /** Every effect is noted, and one of the wrong kind is then overwritten: that saves a branch. */
  private int choose(Effects effects) {
    int flip = view == EffectView.MEMORY_READS ? 1 : 0;
    int end = Math.min(effectCount, nextEffect + rows.room());
    int count = 0;
    for (int effect = nextEffect; effect < end; effect++) {
      chosen[count] = effect;
      count += effects.writeBit(effect) ^ flip;
    }
    nextEffect = end;
    return count;
  }

  private int keepMatching(Effects effects, int count) {
    int kept = 0;
    for (int i = 0; i < count; i++) {
      if (mayMatch(effects, chosen[i])) {
        chosen[kept++] = chosen[i];
      }
    }
    return kept;
  }

  private void gatherPlaces(Effects effects, int count) {
    for (int i = 0, row = rows.count; i < count; i++, row++) {
      rows.times[row] = startTime + effects.tick(chosen[i]);
      rows.addresses[row] = effects.address(chosen[i]);
    }
  }

  private void gatherSites(Effects effects, int count) {
    for (int i = 0, row = rows.count; i < count; i++, row++) {
      rows.sites[row] =
          sites.firstOf(effects.blockNumber(chosen[i])) + effects.instruction(chosen[i]);
    }
  }

  private void gatherValues(Effects effects, int count) {
    for (int i = 0, row = rows.count; i < count; i++, row++) {
      int size = effects.size(chosen[i]);
      rows.sizes[row] = size;
      rows.values[row] = effects.value(chosen[i]);
      if (size > Long.BYTES) {
        rows.keepBytes(row, effects, chosen[i]);
      }
    }
  }

  private boolean mayMatch(Effects effects, int effect) {
    return (!usesSites || sites.isWanted(effects.blockNumber(effect), effects.instruction(effect)))
        && addresses.contains(effects.address(effect))
        && values.contains(effects.value(effect))
        && (!window.hasGaps() || times.contains(startTime + effects.tick(effect)));
  }
}
