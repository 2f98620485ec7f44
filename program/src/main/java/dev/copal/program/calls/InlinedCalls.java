package dev.copal.program.calls;

import dev.copal.base.Lazy;
import dev.copal.base.Progress;
import dev.copal.index.Recording;
import dev.copal.index.scan.Pass;
import dev.copal.program.names.Symbols;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.Segment;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every execution of an inlined function. The first question follows the whole trace, and keeps
 * only what each segment starts from; after that a segment is read by itself. Thread-safe.
 */
public final class InlinedCalls {
  /** A real frame: its call's time, or for one without a call its negated place on the stack. */
  private record FrameId(int pid, long mark) {}

  /**
   * What a segment needs of earlier ones.
   *
   * @param frames those that it goes on in, which nothing may change
   * @param lastTimes of each thread's latest instruction
   */
  private record Start(Map<FrameId, InlinedFrame> frames, Map<Integer, Long> lastTimes) {}

  /**
   * What the scan keeps.
   *
   * @param sites those that start a call in each segment
   * @param crossing the calls that outlive their segments, as they are at the end
   */
  private record Survey(
      List<Start> starts,
      List<Set<InlinedSite>> sites,
      Map<InlinedCall.Key, InlinedCall> crossing) {}

  private record Prepared(
      Segment segment, StackHistory stacks, List<List<InlinedCode.Piece>> pieces) {}

  private final Recording recording;
  private final Calls calls;
  private final InlinedCode code;
  private final Progress progress;
  private final Supplier<Survey> survey = new Lazy<>(this::surveyAll);

  public InlinedCalls(Recording recording, Symbols symbols, Calls calls, Progress progress) {
    this.recording = recording;
    this.calls = calls;
    this.progress = progress;
    code = new InlinedCode(symbols);
  }

  /** Exactly the segments in which a call starts at a wanted site. */
  public BitSet segmentsCalling(Predicate<InlinedSite> wanted) {
    List<Set<InlinedSite>> sites = survey.get().sites();
    BitSet found = new BitSet();
    for (int segment = 0; segment < sites.size(); segment++) {
      found.set(segment, sites.get(segment).stream().anyMatch(wanted));
    }
    return found;
  }

  /** The wanted calls that start in a segment, in order, with their ends wherever those are. */
  public List<InlinedCall> startedIn(int segment, Predicate<InlinedCall> wanted) {
    Survey known = survey.get();
    Start start = known.starts().get(segment);
    List<InlinedCall> found = new ArrayList<>();
    var listener =
        new InlinedFrame.Listener() {
          @Override
          public void started(InlinedCall call) {
            if (wanted.test(call)) {
              found.add(known.crossing().getOrDefault(call.key, call));
            }
          }

          @Override
          public void resumed(InlinedCall call) {
            // It is a row of an earlier segment.
          }
        };
    follow(
        prepare(recording.scannedSegment(segment)),
        start.frames()::get,
        new HashMap<>(start.lastTimes()),
        listener);
    return found;
  }

  private Survey surveyAll() {
    calls.prepareIndex();
    var found = new Survey(new ArrayList<>(), new ArrayList<>(), new HashMap<>());
    Map<FrameId, InlinedFrame> open = new HashMap<>();
    Map<Integer, Long> lastTimes = new HashMap<>();
    recording
        .scan()
        .run(
            progress,
            Pass.of(
                segment -> prepare(segment.decoded()),
                prepared -> surveyOne(prepared, open, lastTimes, found)));
    return found;
  }

  private void surveyOne(
      Prepared prepared,
      Map<FrameId, InlinedFrame> open,
      Map<Integer, Long> lastTimes,
      Survey found) {
    SegmentInfo info = prepared.segment().info();
    var start = new Start(new HashMap<>(), new HashMap<>());
    info.threads()
        .forEach(
            thread ->
                start
                    .lastTimes()
                    .put(thread.tid(), lastTimes.getOrDefault(thread.tid(), info.startTime())));
    Set<InlinedSite> sites = new HashSet<>();
    var listener =
        new InlinedFrame.Listener() {
          @Override
          public void started(InlinedCall call) {
            sites.add(call.site());
          }

          @Override
          public void resumed(InlinedCall call) {
            found.crossing().put(call.key, call);
          }
        };
    lastTimes.putAll(start.lastTimes());
    Function<FrameId, @Nullable InlinedFrame> earlier =
        id -> {
          InlinedFrame frame = open.remove(id);
          if (frame != null) {
            start.frames().put(id, frame);
          }
          return start.frames().get(id);
        };
    open.putAll(follow(prepared, earlier, lastTimes, listener));
    open.values()
        .removeIf(frame -> frame.around != null && frame.around.endTime() < info.endTime());
    found.starts().add(start);
    found.sites().add(sites);
  }

  private Prepared prepare(Segment segment) {
    return new Prepared(
        segment,
        calls.historyOf(segment),
        Stream.of(segment.timeline().blocks).map(code::of).toList());
  }

  /**
   * Gives the frames that it ran in and that did not return. {@code earlier} finds a frame's past.
   */
  @SuppressWarnings("ReferenceEquality") // Frames are compared as places.
  private Map<FrameId, InlinedFrame> follow(
      Prepared prepared,
      Function<FrameId, @Nullable InlinedFrame> earlier,
      Map<Integer, Long> lastTimes,
      InlinedFrame.Listener listener) {
    Timeline line = prepared.segment().timeline();
    long startTime = prepared.segment().info().startTime();
    Map<FrameId, InlinedFrame> frames = new HashMap<>();
    Map<Integer, Integer> cursors = new HashMap<>();
    for (Timeline.Stretch stretch : line.stretches()) {
      GuestThread thread = stretch.thread();
      List<StackHistory.Position> positions = prepared.stacks().of(thread.tid());
      int next = cursors.getOrDefault(thread.tid(), 0);
      long before = lastTimes.getOrDefault(thread.tid(), startTime);
      CallFrame known = null;
      InlinedFrame frame = null;
      for (int run = stretch.firstRun(); run < stretch.endRun(); run++) {
        Block block = line.block(line.blockNumberOf(run));
        List<InlinedCode.Piece> pieces = prepared.pieces().get(line.blockNumberOf(run));
        long time = startTime + line.tickOf(run);
        if (!pieces.isEmpty()) {
          while (next < positions.size() && positions.get(next).since() <= time) {
            next++;
          }
          CallFrame top = next == 0 ? null : positions.get(next - 1).top();
          if (frame == null || top != known) {
            known = top;
            frame =
                frames.computeIfAbsent(
                    idOf(top, thread), id -> open(top, thread, earlier.apply(id)));
          }
          for (InlinedCode.Piece piece : pieces) {
            long at = time + piece.instruction();
            frame.run(piece, at, piece.instruction() == 0 ? before : at - 1, thread, listener);
          }
          if (block.exit() == Block.Exit.RETURN) {
            frame.leave(0, time + block.ticks() - 1, listener);
            frames.remove(idOf(top, thread));
            frame = null;
          }
        }
        before = block.ticks() == 0 ? before : time + block.ticks() - 1;
      }
      cursors.put(thread.tid(), next);
      lastTimes.put(thread.tid(), before);
    }
    return frames;
  }

  private InlinedFrame open(
      @Nullable CallFrame top, GuestThread thread, @Nullable InlinedFrame earlier) {
    if (earlier != null) {
      return earlier.copy();
    }
    Call call = top == null || top.inherited ? null : top.call;
    if (call != null && call.thread().pid() == thread.pid()) {
      calls.complete(call);
      return new InlinedFrame(call, false);
    }
    return new InlinedFrame(null, true);
  }

  private static FrameId idOf(@Nullable CallFrame top, GuestThread thread) {
    return new FrameId(
        thread.pid(), top == null ? -thread.tid() : top.call == null ? -top.sp : top.call.time());
  }
}
