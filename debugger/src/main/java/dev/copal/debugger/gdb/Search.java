package dev.copal.debugger.gdb;

import dev.copal.debugger.gdb.protocol.Condition;
import dev.copal.debugger.gdb.protocol.GdbSignals;
import dev.copal.debugger.gdb.protocol.RegisterFile;
import dev.copal.debugger.gdb.protocol.Snapshot;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.Tick;
import dev.copal.index.tables.Scope;
import dev.copal.program.navigation.Position;
import dev.copal.program.navigation.Schedule;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timed;
import dev.copal.trace.store.Trace;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.function.BooleanSupplier;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * One search for the nearest breakpoint, watchpoint or signal. It asks the index about windows of
 * time that double in size, so that a near stop is cheap and Ctrl-C is seen between them.
 */
final class Search {
  /** What all the searches of a session share. */
  record Context(
      Recording recording,
      Schedule schedule,
      RegisterFile registers,
      Traps traps,
      BooleanSupplier interrupted) {}

  private static final int MOST_SEGMENTS = 32;

  /** So few ticks, as in a step, are quicker to walk than to look up. */
  private static final int WALKED_TICKS = 256;

  private final Context context;
  private final Traps traps;
  private final Position from;
  private final ProcessImage image;
  private final Scope scope;
  private final boolean backward;
  private final IntPredicate threads;
  private final long[] addresses;
  private final WatchSearch watches;

  /** The index's last answer, which stands until the search passes it. */
  private @Nullable Tick nextExecution;

  private boolean noMoreExecutions;

  /** Only what {@code threads} do is seen. */
  Search(Context context, Position from, boolean backward, IntPredicate threads) {
    this.context = context;
    this.from = from;
    this.backward = backward;
    this.threads = threads;
    traps = context.traps();
    image = from.image();
    scope = Schedule.scopeOf(image);
    addresses = traps.addresses();
    noMoreExecutions = addresses.length == 0;
    watches = new WatchSearch(context, from, backward, threads);
  }

  /**
   * The stops at the nearest time that has any, up to and including a limit. Forward, a breakpoint
   * at the start counts: gdb steps over it if it does not want that.
   */
  List<StopReply> upTo(long limit) {
    Trace trace = context.recording().trace();
    long at = from.time();
    long end = backward ? limit : Math.min(limit + 1, trace.endTime());
    for (int width = 1;
        backward ? at > end : at < end;
        width = Math.min(2 * width, MOST_SEGMENTS)) {
      int far = backward ? trace.segmentAt(at - 1) - width + 1 : trace.segmentAt(at) + width - 1;
      SegmentInfo info = trace.segments().get(Math.clamp(far, 0, trace.segments().size() - 1));
      long next = backward ? Math.max(info.startTime(), end) : Math.min(info.endTime(), end);
      List<StopReply> stops = backward ? last(next, at) : first(at, next, limit);
      if (!stops.isEmpty()) {
        return stops;
      }
      at = next;
      if (at != end && context.interrupted().getAsBoolean()) {
        int running = context.recording().threadAt(at).tid();
        Position reached =
            context.schedule().at(image, at, threads.test(running) ? running : from.tid());
        return List.of(StopReply.signal(reached, GdbSignals.INTERRUPT));
      }
    }
    return List.of();
  }

  /** A watchpoint stops after its tick, and so before whatever the next tick has. */
  private List<StopReply> first(long low, long high, long limit) {
    StopReply signal = signal(low, high);
    long before = signal == null ? high : signal.time();
    List<StopReply> watched = watches.nearest(low, Math.min(before, limit));
    StopReply breakpoint = breakpoint(low, watched.isEmpty() ? before : watched.getFirst().time());
    if (breakpoint != null) {
      return List.of(breakpoint);
    }
    return watched.isEmpty() && signal != null ? List.of(signal) : watched;
  }

  /** gdb finds a breakpoint at a watchpoint's stop by itself. */
  private List<StopReply> last(long low, long high) {
    StopReply signal = signal(low, high);
    long since = signal == null ? low : signal.time();
    List<StopReply> stops = new ArrayList<>(watches.nearest(since, high));
    StopReply breakpoint = breakpoint(stops.isEmpty() ? since : stops.getFirst().time() + 1, high);
    if (breakpoint != null) {
      return List.of(breakpoint);
    } else if (signal != null && (stops.isEmpty() || stops.getFirst().time() == since)) {
      stops.addFirst(signal);
    }
    return stops;
  }

  /** An instruction that faults is no execution, so its breakpoint is found here. */
  private @Nullable StopReply signal(long low, long high) {
    NavigableMap<Long, Timed> within = context.schedule().signals().subMap(low, true, high, false);
    for (Timed timed : (backward ? within.descendingMap() : within).values()) {
      int tid = timed.thread().tid();
      if (!scope.includes(timed.thread())
          || !threads.test(tid)
          || (timed.time() == from.time() && from.signalSeen())) {
        continue;
      }
      Change.Signal signal = (Change.Signal) timed.change();
      int number = GdbSignals.of(signal.number());
      StopReply received =
          traps.passes(number, backward)
              ? null
              : StopReply.signal(new Position(image, timed.time(), tid, true), number);
      StopReply hit =
          signal.fault() && number != GdbSignals.TRAP ? hit(timed.time(), tid, timed.pc()) : null;
      if (hit != null && (!backward || received == null)) {
        return hit;
      } else if (received != null) {
        return received;
      }
    }
    return null;
  }

  private @Nullable StopReply breakpoint(long low, long high) {
    for (Tick tick = execution(low, high); tick != null; ) {
      int tid = tick.thread().tid();
      StopReply hit = threads.test(tid) ? hit(tick.time(), tid, tick.pc()) : null;
      if (hit != null) {
        return hit;
      } else if (threads.test(tid) && context.interrupted().getAsBoolean()) {
        return StopReply.signal(new Position(image, tick.time(), tid), GdbSignals.INTERRUPT);
      }
      tick = backward ? execution(low, tick.time()) : execution(tick.time() + 1, high);
    }
    return null;
  }

  /** The nearest execution of an instruction with a breakpoint. */
  private @Nullable Tick execution(long low, long high) {
    if (noMoreExecutions) {
      return null;
    } else if (high - low <= WALKED_TICKS) {
      return walk(low, high);
    }
    Tick tick = nextExecution;
    if (tick == null || (backward ? tick.time() >= high : tick.time() < low)) {
      var executions = context.recording().executions();
      tick =
          backward
              ? executions.last(scope, high, addresses)
              : executions.next(scope, low, addresses);
      nextExecution = tick;
      noMoreExecutions = tick == null;
    }
    return tick != null && low <= tick.time() && tick.time() < high ? tick : null;
  }

  private @Nullable Tick walk(long low, long high) {
    for (long done = 0; done < high - low; done++) {
      Tick tick = context.schedule().tick(backward ? high - 1 - done : low + done);
      if (!tick.byKernel()
          && scope.includes(tick.thread())
          && (traps.software.containsKey(tick.pc()) || traps.hardware.containsKey(tick.pc()))) {
        return tick;
      }
    }
    return null;
  }

  private @Nullable StopReply hit(long time, int tid, long pc) {
    Position position = new Position(image, time, tid);
    if (stops(traps.software, pc, position)) {
      return StopReply.trap(position, "swbreak:;");
    }
    return stops(traps.hardware, pc, position) ? StopReply.trap(position, "hwbreak:;") : null;
  }

  private boolean stops(Map<Long, List<Condition>> breakpoints, long pc, Position position) {
    List<Condition> conditions = breakpoints.get(pc);
    if (conditions == null || conditions.isEmpty()) {
      return conditions != null;
    }
    Snapshot snapshot = Snapshot.at(context.recording(), position);
    ThreadState state = snapshot.registers(position.tid());
    return conditions.stream()
        .anyMatch(
            c -> c.mayHold(snapshot, n -> context.registers().word(n, state, position.time())));
  }
}
