package dev.copal.program.navigation;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.Tick;
import dev.copal.index.tables.Scope;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timed;
import dev.copal.trace.store.Trace;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * One search for the nearest breakpoint, watchpoint or signal. It asks the index about windows of
 * time that double in size, so that a near stop is cheap and Ctrl-C is seen between them.
 */
final class StopSearch {

  private static final int MOST_SEGMENTS = 32;

  /** So few ticks, as in a step, are quicker to walk than to look up. */
  private static final int WALKED_TICKS = 256;

  private final Recording recording;
  private final Schedule schedule;
  private final StopConditions conditions;
  private final Position from;
  private final ProcessImage image;
  private final Scope scope;
  private final boolean backward;
  private final IntPredicate threads;
  private final Set<Long> breakpoints;
  private final long[] addresses;
  private final WatchSearch watches;

  /** The index's last answer, which stands until the search passes it. */
  private @Nullable Tick nextExecution;

  private boolean noMoreExecutions;

  /** Only what {@code threads} do is seen. */
  StopSearch(
      Recording recording,
      Schedule schedule,
      StopConditions conditions,
      Position from,
      boolean backward,
      IntPredicate threads) {
    this.recording = recording;
    this.schedule = schedule;
    this.conditions = conditions;
    this.from = from;
    this.backward = backward;
    this.threads = threads;
    image = from.image();
    scope = Schedule.scopeOf(image);
    breakpoints = conditions.breakpoints();
    addresses = breakpoints.stream().mapToLong(Long::longValue).toArray();
    noMoreExecutions = addresses.length == 0;
    watches =
        new WatchSearch(recording, schedule, conditions.watchpoints(), from, backward, threads);
  }

  /**
   * The stops at the nearest time that has any, up to and including a limit. Forward, a breakpoint
   * at the start counts: a debugger steps over it if it does not want that.
   */
  List<Stop> upTo(long limit) {
    Trace trace = recording.trace();
    long at = from.time();
    long end = backward ? limit : Math.min(limit + 1, trace.endTime());
    for (int width = 1;
        backward ? at > end : at < end;
        width = Math.min(2 * width, MOST_SEGMENTS)) {
      int far = backward ? trace.segmentAt(at - 1) - width + 1 : trace.segmentAt(at) + width - 1;
      SegmentInfo info = trace.segments().get(Math.clamp(far, 0, trace.segments().size() - 1));
      long next = backward ? Math.max(info.startTime(), end) : Math.min(info.endTime(), end);
      List<Stop> stops = backward ? last(next, at) : first(at, next, limit);
      if (!stops.isEmpty()) {
        return stops;
      }
      at = next;
      if (at != end && conditions.isInterrupted()) {
        int running = recording.threadAt(at).tid();
        Position reached = schedule.at(image, at, threads.test(running) ? running : from.tid());
        return List.of(new Stop.Interrupted(reached));
      }
    }
    return List.of();
  }

  /** A watchpoint stops after its tick, and so before whatever the next tick has. */
  private List<Stop> first(long low, long high, long limit) {
    Stop signal = signal(low, high);
    long before = signal == null ? high : signal.time();
    List<Stop> watched = watches.nearest(low, Math.min(before, limit));
    Stop breakpoint = breakpoint(low, watched.isEmpty() ? before : watched.getFirst().time());
    if (breakpoint != null) {
      return List.of(breakpoint);
    }
    return watched.isEmpty() && signal != null ? List.of(signal) : watched;
  }

  /** A debugger finds a breakpoint at a watchpoint's stop by itself. */
  private List<Stop> last(long low, long high) {
    Stop signal = signal(low, high);
    long since = signal == null ? low : signal.time();
    List<Stop> stops = new ArrayList<>(watches.nearest(since, high));
    Stop breakpoint = breakpoint(stops.isEmpty() ? since : stops.getFirst().time() + 1, high);
    if (breakpoint != null) {
      return List.of(breakpoint);
    } else if (signal != null && (stops.isEmpty() || stops.getFirst().time() == since)) {
      stops.addFirst(signal);
    }
    return stops;
  }

  /** An instruction that faults is no execution, so its breakpoint is found here. */
  private @Nullable Stop signal(long low, long high) {
    NavigableMap<Long, Timed> within = schedule.signals().subMap(low, true, high, false);
    for (Timed timed : (backward ? within.descendingMap() : within).values()) {
      int tid = timed.thread().tid();
      if (!scope.includes(timed.thread())
          || !threads.test(tid)
          || (timed.time() == from.time() && from.signalSeen())) {
        continue;
      }
      Change.Signal signal = (Change.Signal) timed.change();
      Stop received =
          conditions.stopsAtSignal(signal.number(), backward)
              ? new Stop.AtSignal(new Position(image, timed.time(), tid, true), signal.number())
              : null;
      Stop hit =
          signal.fault() && !signal.name().equals("SIGTRAP")
              ? hit(timed.time(), tid, timed.pc())
              : null;
      if (hit != null && (!backward || received == null)) {
        return hit;
      } else if (received != null) {
        return received;
      }
    }
    return null;
  }

  private @Nullable Stop breakpoint(long low, long high) {
    for (Tick tick = execution(low, high); tick != null; ) {
      int tid = tick.thread().tid();
      Stop hit = threads.test(tid) ? hit(tick.time(), tid, tick.pc()) : null;
      if (hit != null) {
        return hit;
      } else if (threads.test(tid) && conditions.isInterrupted()) {
        return new Stop.Interrupted(new Position(image, tick.time(), tid));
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
      var executions = recording.executions();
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
      Tick tick = schedule.tick(backward ? high - 1 - done : low + done);
      if (!tick.byKernel() && scope.includes(tick.thread()) && breakpoints.contains(tick.pc())) {
        return tick;
      }
    }
    return null;
  }

  private @Nullable Stop hit(long time, int tid, long pc) {
    Position position = new Position(image, time, tid);
    return conditions.breaksAt(pc, position) ? new Stop.AtBreakpoint(position, pc) : null;
  }
}
