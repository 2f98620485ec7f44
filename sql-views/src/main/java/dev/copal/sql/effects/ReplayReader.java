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
  private final Sites sites;
  private final RowBuffer rows;
  private final ThreadFilter threads;
  private final Ranges times;

  /** For registers, their first slots. */
  private final Ranges addresses;

  private final Ranges values;
  private final boolean filtersRows;
  private final boolean wantsInstructions;
  private final boolean wantsKernel;
  private final Queue<KernelWrites.Row> kernelRows = new ArrayDeque<>();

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
      Filter filter,
      Sites sites,
      RowBuffer rows) {
    this.recording = recording;
    this.view = view;
    this.segments = segments;
    this.sites = sites;
    this.rows = rows;
    threads = ThreadFilter.of(filter);
    times = filter.ranges("time");
    addresses = filter.mentions("register") ? slotsOf(filter) : filter.ranges("address");
    values = filter.ranges("value");
    filtersRows = !addresses.isAll() || !values.isAll() || sites.filters();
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
    sites.open(timeline);
    window = TickWindow.of(segment.info(), times);
    startTime = segment.info().startTime();
    nextEvent = 0;
    segmentsSinceARow++;
    if (wantsInstructions) {
      boolean registers = view == EffectView.REGISTER_WRITES;
      Replay replay = ReplayPool.borrow();
      borrowed = replay;
      replay.start(segment, registers ? Replay.Detail.REGISTERS : Replay.Detail.MEMORY);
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
      kernelSite = sites.addKernelStep(new Tick(kernelTime, thread, step.pc(), null, 0));
      kernelRows.addAll(
          view == EffectView.MEMORY_WRITES
              ? KernelWrites.toMemory(step)
              : KernelWrites.toRegisters(step, kernelTime, replay(), recording));
    }
  }

  /** Every effect is copied, and one of the wrong kind is then overwritten: that saves a branch. */
  private void gather() {
    Effects effects = effects();
    boolean writes = view != EffectView.MEMORY_READS;
    boolean filters =
        (filtersRows || window.hasGaps()) && segmentsSinceARow <= MOST_SILENT_SEGMENTS;
    int count = rows.count;
    int end = Math.min(effectCount, nextEffect + rows.room());
    for (int effect = nextEffect; effect < end; effect++) {
      if (filters && !(effects.isWrite(effect) == writes && mayMatch(effects, effect))) {
        continue;
      }
      int size = effects.size(effect);
      rows.times[count] = startTime + effects.tick(effect);
      rows.sites[count] = sites.firstOf(effects.blockNumber(effect)) + effects.instruction(effect);
      rows.addresses[count] = effects.address(effect);
      rows.sizes[count] = size;
      rows.values[count] = effects.value(effect);
      if (size > Long.BYTES) {
        rows.keepBytes(count, effects, effect);
      }
      count += effects.isWrite(effect) == writes ? 1 : 0;
    }
    rows.count = count;
    nextEffect = end;
  }

  private boolean mayMatch(Effects effects, int effect) {
    return sites.isWanted(effects.blockNumber(effect), effects.instruction(effect))
        && addresses.contains(effects.address(effect))
        && values.contains(effects.value(effect))
        && (!window.hasGaps() || times.contains(startTime + effects.tick(effect)));
  }
}
