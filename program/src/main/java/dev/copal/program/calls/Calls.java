package dev.copal.program.calls;

import dev.copal.base.Cache;
import dev.copal.base.Lazy;
import dev.copal.base.Progress;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.ReplayCache;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.TickRange;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.index.scan.KeptResult;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timed;
import dev.copal.trace.store.Segment;
import dev.copal.trace.store.Trace;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The calls and stacks of a recording. The first question replays the whole trace, unless an
 * earlier command has; after that each costs a replay of one segment. Thread-safe.
 */
public final class Calls {
  private static final long BYTES_OF_A_FRAME = 200;

  private record ThreadAt(int tid, long time) {}

  /** A call, and the frame that it opened. */
  public record Entered(Call call, CallFrame frame) {}

  private record Prepared(
      StartingFrames start,
      BlockRoles roles,
      Map<Long, List<Timed>> kernelChanges,
      CallIndex index) {
    CallTracker tracker(int segment, CallTracker.Listener listener) {
      return new CallTracker(roles, kernelChanges, index.boundaries.get(segment), listener);
    }
  }

  private final Recording recording;
  private final Trace trace;
  private final Symbols symbols;
  private final Progress progress;
  private final ReplayCache<StackHistory> positions;

  /** A stack is asked for again with the locals of each of its frames, and may be very deep. */
  private final Cache<ThreadAt, List<StackFrame>> stacks;

  private final Supplier<Prepared> prepared = new Lazy<>(this::prepare);

  public Calls(Recording recording, Symbols symbols, Progress progress) {
    this.recording = recording;
    this.symbols = symbols;
    this.progress = progress;
    trace = recording.trace();
    stacks = trace.budget().newCache(stack -> BYTES_OF_A_FRAME * stack.size());
    positions = new ReplayCache<>(recording.trace().budget(), StackHistory::bytes);
  }

  /** Exactly the segments in which a wanted function is entered. */
  public BitSet segmentsCalling(Predicate<Callee> wanted) {
    BitSet all = new BitSet();
    all.set(0, trace.segments().size());
    return segmentsCalling(wanted, all);
  }

  /** Likewise, of some segments. */
  public BitSet segmentsCalling(Predicate<Callee> wanted, BitSet among) {
    List<List<Callee>> callees = prepared.get().index().callees;
    // The index has each callee once, and there are millions of mentions.
    IdentityHashMap<Callee, Boolean> answers = new IdentityHashMap<>();
    BitSet found = new BitSet();
    for (int segment : among.stream().toArray()) {
      for (Callee callee : callees.get(segment)) {
        if (answers.computeIfAbsent(callee, wanted::test)) {
          found.set(segment);
          break;
        }
      }
    }
    return found;
  }

  /** The wanted calls that start in a segment, in order, with their ends wherever those are. */
  public List<Entered> enteredIn(int segment, Predicate<Call> wanted) {
    return entered(segment, wanted, true);
  }

  /** All of them, more quickly. */
  List<Entered> withoutArguments(int segment) {
    return entered(segment, _ -> true, false);
  }

  private List<Entered> entered(int segment, Predicate<Call> wanted, boolean withArguments) {
    Prepared ready = prepared.get();
    List<Entered> entered = new ArrayList<>();
    CallTracker.Listener listener =
        (frame, call) -> {
          if (wanted.test(call)) {
            entered.add(new Entered(call, frame));
          }
        };
    new ControlFlow(
            recording.scannedSegment(segment), ready.roles(), withArguments, Integer.MAX_VALUE)
        .playTo(ready.tracker(segment, listener));
    entered.forEach(each -> complete(each.call()));
    return entered;
  }

  /**
   * Gives its end to a call that outlives the segment in which it was met, such as a frame's
   * parent.
   */
  public void complete(Call call) {
    if (call.endTime() == Recording.NEVER) {
      prepared.get().index().complete(call);
    }
  }

  /** The ELF file that a call went into; null for generated code. */
  public @Nullable String moduleOf(Call call) {
    LoadedModule module =
        recording.spaces().moduleAt(call.thread().space(), call.callee().pc(), call.time());
    return module == null ? null : Symbols.moduleName(module.object());
  }

  byte[] stretchesIn(int segment) {
    return prepared.get().index().stretches.get(segment);
  }

  /** Where each thread is throughout a segment. */
  StackHistory historyOf(Segment segment) {
    return track(segment, TickRange.ALL);
  }

  /** Builds the index now, so that a scan's workers do not wait for it. */
  void prepareIndex() {
    var _ = prepared.get();
  }

  /** The calls that are open between two segments, without arguments. Some come more than once. */
  List<Entered> outlivingTheirSegments() {
    List<Entered> found = new ArrayList<>();
    for (CallFrame frame : prepared.get().index().frames) {
      if (frame.call != null) {
        found.add(new Entered(frame.call, frame));
      }
    }
    return found;
  }

  /** Where a frame was entered from. The PLT enters the lazy binder: no line of source does. */
  public SourcePlace callSite(CallFrame frame) {
    Block site = frame.site();
    if (frame.kind == CallFrame.Kind.BINDER) {
      String name = frame.entry.name();
      return SourcePlace.UNKNOWN.withFunction(name == null ? null : name + "@plt");
    } else if (site == null) {
      return frame.isHandler() ? StackFrame.BY_SIGNAL : SourcePlace.UNKNOWN;
    }
    return symbols.of(site, site.instructionCount() - 1);
  }

  /** A thread's stack just before a tick, innermost first. Empty unless the thread lives then. */
  public List<StackFrame> stackAt(int tid, long time) {
    return stacks.get(new ThreadAt(tid, time), _ -> List.copyOf(backtrace(tid, time)));
  }

  /** The last call of a wanted function between two times, by a wanted thread. */
  public @Nullable Call last(
      Predicate<Callee> named, Predicate<GuestThread> by, long from, long before) {
    Map<Callee, Boolean> answers = new HashMap<>();
    BitSet segments = segmentsCalling(named);
    for (int segment = segments.previousSetBit(trace.segmentAt(before));
        segment >= trace.segmentAt(from);
        segment = segments.previousSetBit(segment - 1)) {
      List<Entered> found =
          enteredIn(
              segment,
              call ->
                  call.time() >= from
                      && call.time() < before
                      && by.test(call.thread())
                      && answers.computeIfAbsent(call.callee(), named::test));
      if (!found.isEmpty()) {
        return found.getLast().call();
      }
    }
    return null;
  }

  private List<StackFrame> backtrace(int tid, long time) {
    if (time < trace.firstTime() || time > trace.endTime()) {
      return List.of();
    }
    ThreadLife life = recording.processes().thread(tid, time);
    ProcessImage image = life == null ? null : recording.processes().at(life.pid(), time);
    ThreadState state = recording.registers().of(tid, time);
    if (image == null || state == null) {
      return List.of();
    }
    StackHistory.Position position = positionsAt(time).of(tid, time);
    return new Backtrace(symbols, prepared.get().start(), image.space(), recording.firstTime())
        .of(position, state.rip(), state.slots()[Register.RSP], time);
  }

  private StackHistory positionsAt(long time) {
    Segment segment = recording.segment(trace.segmentAt(time));
    int tick = (int) (time - segment.info().startTime());
    return positions.get(
        segment.info().number(),
        kept -> kept.ticks.contains(tick),
        () -> track(segment, TickRange.around(segment.timeline(), tick)),
        () -> track(segment, TickRange.ALL));
  }

  private StackHistory track(Segment segment, TickRange ticks) {
    Prepared ready = prepared.get();
    int number = segment.info().number();
    StackHistory found =
        new StackHistory(ready.index().boundaries.get(number), segment.info().startTime(), ticks);
    new ControlFlow(segment, ready.roles(), false, ticks.end())
        .playTo(ready.tracker(number, found));
    return found;
  }

  private Prepared prepare() {
    StartingFrames start = new StartingFrames(recording, symbols);
    BlockRoles roles = new BlockRoles(start.idLimit(), symbols);
    Map<Long, List<Timed>> changes =
        trace.history().stream()
            .filter(timed -> CallTracker.matters(timed.change()))
            .collect(Collectors.groupingBy(Timed::time));
    CallIndex index =
        new KeptResult(trace, "calls-4")
            .get(
                () -> CallIndex.build(recording.scan(), roles, changes, start.boundary, progress),
                CallIndexCodec::pack,
                bytes -> CallIndexCodec.unpack(bytes, start::block));
    return new Prepared(start, roles, changes, index);
  }
}
