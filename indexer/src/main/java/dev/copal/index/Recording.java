package dev.copal.index;

import dev.copal.base.Lazy;
import dev.copal.base.Progress;
import dev.copal.index.lookup.Executions;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.Processes;
import dev.copal.index.lookup.Registers;
import dev.copal.index.lookup.SegmentCache;
import dev.copal.index.lookup.SystemCalls;
import dev.copal.index.lookup.Tick;
import dev.copal.index.lookup.memory.AccessSearch;
import dev.copal.index.lookup.memory.AddressSpaces;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.index.scan.Scan;
import dev.copal.index.tables.Index;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.store.Manifest;
import dev.copal.trace.store.Segment;
import dev.copal.trace.store.Trace;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A trace with its index and look-ups. Opening reads only the journal: each part, the index too, is
 * made when first asked for. It needs no closing, and its caches are bounded.
 *
 * <pre>
 * Recording recording = Recording.open(directory, Progress.NONE);
 * Access write = recording.memory().lastWrite(recording.spaceAt(time), address, 8, time);
 * </pre>
 */
public final class Recording {
  /** The end time of what has not ended when the trace does. */
  public static final long NEVER = Long.MAX_VALUE;

  private final Trace trace;
  private final SegmentCache segments;
  private final Supplier<Index> index;
  private final Supplier<Processes> processes;
  private final Supplier<AddressSpaces> spaces;
  private final Supplier<SystemCalls> systemCalls;
  private final Supplier<Memory> memory;
  private final Supplier<Registers> registers;
  private final Executions executions;

  private Recording(Trace trace, Progress indexing) {
    this.trace = trace;
    segments = new SegmentCache(trace);
    index = new Lazy<>(() -> Index.open(trace, indexing));
    processes = new Lazy<>(() -> new Processes(trace.history()));
    spaces = new Lazy<>(() -> new AddressSpaces(trace.history()));
    systemCalls = new Lazy<>(() -> new SystemCalls(trace, processes.get()));
    AccessSearch search = new AccessSearch(trace, segments, index);
    memory = new Lazy<>(() -> new Memory(trace, spaces.get(), search));
    registers = new Lazy<>(() -> new Registers(trace, segments, processes.get()));
    executions = new Executions(trace, segments, index);
  }

  /** Opens a trace. {@code indexing} hears the progress if its index has to be built. */
  public static Recording open(Path directory, Progress indexing) {
    return of(Trace.open(directory), indexing);
  }

  public static Recording of(Trace trace, Progress indexing) {
    return new Recording(trace, indexing);
  }

  public Trace trace() {
    return trace;
  }

  /**
   * The earliest time at which there are registers, memory and stacks: that of the first
   * instruction. It is 1 unless the oldest segments were dropped. What was there before has the
   * start time {@code firstTime() - 1}.
   */
  public long firstTime() {
    return trace.firstTime();
  }

  /** The time after the last tick, which has the final state. */
  public long endTime() {
    return trace.endTime();
  }

  /**
   * Why nothing can be said about a time, if the trace lacks some of its run and the time is
   * outside it. A whole run has nothing before it and keeps its final state, so then any time has
   * an answer.
   */
  public Optional<String> outside(long time) {
    Manifest manifest = trace.manifest();
    boolean dropped = firstTime() > 1;
    boolean whole =
        !trace.startsLate() && manifest.complete() && manifest.extent().closed().isEmpty();
    if (whole || (time >= (dropped ? firstTime() : 0) && time <= endTime())) {
      return Optional.empty();
    }
    return Optional.of(
        "time %d is outside the trace, which has the times from %d to %d%s"
            .formatted(
                time,
                firstTime(),
                endTime(),
                dropped && time < firstTime() ? "; earlier ones were dropped" : ""));
  }

  public Index index() {
    return index.get();
  }

  public Processes processes() {
    return processes.get();
  }

  public AddressSpaces spaces() {
    return spaces.get();
  }

  public SystemCalls systemCalls() {
    return systemCalls.get();
  }

  public Memory memory() {
    return memory.get();
  }

  public Registers registers() {
    return registers.get();
  }

  public Executions executions() {
    return executions;
  }

  /** A decoded segment, through a cache. */
  public Segment segment(int number) {
    return segments.get(number);
  }

  /** Likewise for a scan of many, which would only push the others out of the cache. */
  public Segment scannedSegment(int number) {
    return segments.getWithoutKeeping(number);
  }

  /** The way to go through all of the trace. */
  public Scan scan() {
    return new Scan(trace, this::scannedSegment);
  }

  /** What took a tick, or null outside the trace. */
  public @Nullable Tick tickAt(long time) {
    return time < trace.startTime() || time >= trace.endTime() ? null : segments.tickAt(time);
  }

  /** The thread that takes a tick; outside the trace, the first or the last to run. */
  public GuestThread threadAt(long time) {
    if (trace.startTime() == trace.endTime()) {
      return new GuestThread(0, 0, 0);
    }
    long inside = Math.clamp(time, trace.startTime(), trace.endTime() - 1);
    var threads = trace.segments().get(trace.segmentAt(inside)).threads();
    return threads.size() == 1 ? threads.getFirst() : segments.tickAt(inside).thread();
  }

  /** The address space, just before a tick, of the process that takes it: at an exec, the old. */
  public int spaceAt(long time) {
    GuestThread thread = threadAt(time);
    ProcessImage image = processes().at(thread.pid(), time);
    return image != null && image.endTime() == time ? image.space() : thread.space();
  }
}
