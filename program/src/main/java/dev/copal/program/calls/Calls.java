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
import dev.copal.index.scan.Pass;
import dev.copal.index.scan.ScannedSegment;
import dev.copal.index.tables.Scope;
import dev.copal.index.tables.TransferFile;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timed;
import dev.copal.trace.store.AddedDebugFiles;
import dev.copal.trace.store.BlockTable;
import dev.copal.trace.store.Segment;
import dev.copal.trace.store.Trace;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The calls and stacks of a recording. The first question finds the stacks between all segments,
 * from what the recorder noted or else by a replay, unless an earlier command has. After that each
 * costs a replay of one segment. Thread-safe.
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

  /** The segments that ran the first instruction of a wanted function, and so all that call one. */
  public BitSet segmentsCalling(Predicate<Callee> wanted) {
    BitSet all = new BitSet();
    all.set(0, trace.segments().size());
    return segmentsCalling(wanted, all);
  }

  /** Likewise, of some segments. */
  public BitSet segmentsCalling(Predicate<Callee> wanted, BitSet among) {
    long[] entries =
        prepared.get().index().callees.stream().filter(wanted).mapToLong(Callee::pc).toArray();
    BlockTable blocks = trace.blocks();
    BitSet ids = new BitSet();
    for (int id = 0; id < blocks.idLimit() && entries.length > 0; id++) {
      if (blocks.contains(id) && Arrays.binarySearch(entries, blocks.pc(id)) >= 0) {
        ids.set(id);
      }
    }
    BitSet found = recording.index().segmentsRunning(ids, Scope.ANY);
    found.and(among);
    return found;
  }

  /** Likewise, without those that enter the same code only under another name. */
  public BitSet segmentsCallingByName(String name, BitSet among) {
    Predicate<Callee> wanted = callee -> name.equals(callee.name());
    BitSet found = segmentsCalling(wanted, among);
    List<Callee> callees = prepared.get().index().callees;
    Set<Long> entries = callees.stream().filter(wanted).map(Callee::pc).collect(Collectors.toSet());
    if (callees.stream().noneMatch(each -> entries.contains(each.pc()) && !wanted.test(each))) {
      return found;
    }
    BitSet exact = new BitSet();
    scan(
        found,
        wanted,
        entered -> entered.stream().findFirst().map(Entered::call),
        first -> first.ifPresent(call -> exact.set(trace.segmentAt(call.time()))));
    return exact;
  }

  /**
   * Goes through every call of some functions, with at least its first three arguments. That takes
   * no replay if the recorder watched them all.
   *
   * @param map makes something of one segment's calls, on any thread
   * @param fold takes those results in order
   */
  public <T> void forEachCall(
      Predicate<Callee> wanted, Function<List<Entered>, T> map, Consumer<T> fold) {
    BitSet segments = segmentsCalling(wanted);
    TransferFile noted = notedTransfers();
    Prepared ready = prepared.get();
    if (noted == null || ready.index().unwatched.stream().anyMatch(wanted)) {
      scan(segments, wanted, map, fold);
      return;
    }
    recording
        .scan()
        .run(
            progress,
            Pass.of(
                segment -> segments.get(segment.number()),
                segment -> map.apply(watchedIn(noted, segment.number(), wanted)),
                fold));
  }

  private <T> void scan(
      BitSet segments, Predicate<Callee> wanted, Function<List<Entered>, T> map, Consumer<T> fold) {
    recording
        .scan()
        .run(
            progress,
            Pass.of(
                segment -> segments.get(segment.number()),
                segment ->
                    map.apply(enteredIn(segment.number(), call -> wanted.test(call.callee()))),
                fold));
  }

  /** The wanted calls that start in a segment, in order, with their ends wherever those are. */
  public List<Entered> enteredIn(int segment, Predicate<Call> wanted) {
    return entered(segment, wanted, true);
  }

  private List<Entered> watchedIn(TransferFile noted, int segment, Predicate<Callee> wanted) {
    Prepared ready = prepared.get();
    return collect(
        segment,
        call -> wanted.test(call.callee()),
        tracker -> play(noted, segment, ready.roles(), tracker));
  }

  private NotedFlow play(TransferFile noted, int segment, BlockRoles roles, CallTracker tracker) {
    long startTime = trace.segments().get(segment).startTime();
    NotedFlow flow = new NotedFlow(trace.blocks(), roles, tracker, startTime);
    noted.read(segment, flow);
    return flow;
  }

  /** The recorder did not know the functions that a debug file has brought since. */
  private @Nullable TransferFile notedTransfers() {
    return trace.addedDebugFiles().hasAny(AddedDebugFiles.Kind.DEBUG)
        ? null
        : TransferFile.of(trace).orElse(null);
  }

  /** All of them, more quickly. */
  List<Entered> withoutArguments(int segment) {
    return entered(segment, _ -> true, false);
  }

  private List<Entered> entered(int segment, Predicate<Call> wanted, boolean withArguments) {
    BlockRoles roles = prepared.get().roles();
    Segment decoded = recording.scannedSegment(segment);
    return collect(
        segment, wanted, new ControlFlow(decoded, roles, withArguments, Integer.MAX_VALUE)::playTo);
  }

  private List<Entered> collect(int segment, Predicate<Call> wanted, Consumer<CallTracker> flow) {
    List<Entered> entered = new ArrayList<>();
    CallTracker.Listener listener =
        (frame, call) -> {
          if (wanted.test(call)) {
            entered.add(new Entered(call, frame));
          }
        };
    flow.accept(prepared.get().tracker(segment, listener));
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
        new KeptResult(trace, "calls-5")
            .get(
                () -> buildIndex(roles, new CallIndex.Builder(roles, changes, start.boundary)),
                CallIndexCodec::pack,
                bytes -> CallIndexCodec.unpack(bytes, start::block));
    return new Prepared(start, roles, changes, index);
  }

  private CallIndex buildIndex(BlockRoles roles, CallIndex.Builder index) {
    TransferFile noted = notedTransfers();
    Pass<?> pass =
        noted != null
            ? Pass.of(
                ScannedSegment::number,
                segment -> index.endSegment(play(noted, segment, roles, index.tracker).stretches()))
            : Pass.of(
                segment -> new ControlFlow(segment.decoded(), roles, false, Integer.MAX_VALUE),
                flow -> {
                  flow.playTo(index.tracker);
                  index.endSegment(flow.stretches());
                });
    recording.scan().run(progress, pass);
    return index.build();
  }
}
