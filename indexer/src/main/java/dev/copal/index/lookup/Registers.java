package dev.copal.index.lookup;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.replay.ReplayPool;
import dev.copal.trace.store.Segment;
import dev.copal.trace.store.Trace;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The registers of any thread at any time. Replays stay where they stopped, so ascending times cost
 * little. A segment that has to be started gets a {@link RegisterLog}.
 */
public final class Registers {
  private static final int MOST_CURSORS = 8;

  private record Cursor(int segment, Replay replay) {}

  private final Trace trace;
  private final SegmentCache segments;
  private final Processes processes;

  /** Those not in use, the latest first. */
  private final Deque<Cursor> cursors = new ArrayDeque<>();

  private final ReplayCache<RegisterLog> logs;

  public Registers(Trace trace, SegmentCache segments, Processes processes) {
    this.trace = trace;
    this.segments = segments;
    this.processes = processes;
    logs = new ReplayCache<>(trace.budget(), RegisterLog::bytes);
  }

  /**
   * Those of the thread that takes a tick, just before it; at the trace's end, those of the last to
   * run. Null outside the trace, and before a thread's first step has given it any.
   */
  public @Nullable ThreadState at(long time) {
    if (time < trace.firstTime() || time > trace.endTime()) {
      return null;
    }
    int tid = segments.tickAt(Math.min(time, trace.endTime() - 1)).thread().tid();
    ThreadLife next = processes.thread(tid, time + 1);
    if (next != null && next.startTime() == time) {
      // In an exec by a thread that is not the leader, this id is only about to be its own.
      ThreadLife former = processes.thread(next.parentTid(), time);
      boolean renamed = former != null && former.endTime() == time && former.pid() == tid;
      return renamed ? of(next.parentTid(), time) : null;
    }
    return of(tid, time);
  }

  /** Null unless the thread lives at that time, or took the trace's last tick. */
  public @Nullable ThreadState of(int tid, long time) {
    ThreadLife life = processes.thread(tid, time);
    if (life == null
        || time > trace.endTime()
        || !(life.livesAt(time) || (time == trace.endTime() && life.endTime() == time - 1))) {
      return null;
    }
    long[] slots = slots(life, time);
    return slots == null ? null : new ThreadState(rip(life, time), slots);
  }

  /** A segment may change a waiting thread's registers without giving them all. */
  private long @Nullable [] slots(ThreadLife life, long time) {
    List<Change.RegisterWrite> newestFirst = new ArrayList<>();
    int first = trace.segmentAt(life.startTime());
    for (int number = trace.segmentAt(time); number >= first; number--) {
      if (!SegmentCache.includes(trace.segments().get(number), life.tid())) {
        continue;
      }
      Segment segment = segments.get(number);
      int tick = tickIn(segment, time);
      long[] slots = replayed(segment, life.tid(), tick);
      if (slots != null) {
        newestFirst.reversed().forEach(write -> slots[write.slot()] = write.value());
        return slots;
      }
      addKernelWrites(segment.timeline(), life.tid(), tick, newestFirst);
    }
    return null;
  }

  private static void addKernelWrites(
      Timeline line, int tid, int endTick, List<Change.RegisterWrite> newestFirst) {
    for (int i = line.eventAt(endTick); i >= 0; i--) {
      if (line.eventThread(i).tid() == tid
          && line.eventTick(i) < endTick
          && line.event(i) instanceof Event.KernelStep step) {
        for (Change change : step.changes().reversed()) {
          if (change instanceof Change.RegisterWrite write) {
            newestFirst.add(write);
          }
        }
      }
    }
  }

  private long @Nullable [] replayed(Segment segment, int tid, int tick) {
    int number = segment.info().number();
    RegisterLog log = logs.find(number);
    if (log != null && log.ticks.contains(tick)) {
      return log.at(tid, tick);
    }
    Cursor cursor = takeCursor(number, tick);
    if (cursor == null) {
      return logs.get(
              number,
              kept -> kept.ticks.contains(tick),
              () -> logOf(segment, TickRange.around(segment.timeline(), tick)),
              () -> logOf(segment, TickRange.ALL))
          .at(tid, tick);
    }
    cursor.replay().skipTo(tick);
    long[] slots = cursor.replay().registers(tid);
    giveBack(cursor);
    return slots;
  }

  private RegisterLog logOf(Segment segment, TickRange ticks) {
    Replay replay = spareReplay();
    replay.start(segment, Replay.Detail.REGISTERS);
    RegisterLog log = new RegisterLog(replay, ticks);
    giveBack(new Cursor(segment.info().number(), replay));
    return log;
  }

  private synchronized @Nullable Cursor takeCursor(int segment, int tick) {
    Cursor best = null;
    for (Cursor cursor : cursors) {
      int position = cursor.replay().tick();
      if (cursor.segment() == segment
          && position <= tick
          && (best == null || position > best.replay().tick())) {
        best = cursor;
      }
    }
    if (best != null) {
      cursors.remove(best);
    }
    return best;
  }

  private synchronized Replay spareReplay() {
    return cursors.size() < MOST_CURSORS ? ReplayPool.borrow() : cursors.removeLast().replay();
  }

  private synchronized void giveBack(Cursor cursor) {
    cursors.addFirst(cursor);
  }

  /** The pc of the tick if it is the thread's own, else where the thread stopped. */
  private long rip(ThreadLife life, long time) {
    if (time < trace.endTime()) {
      Tick tick = segments.tickAt(time);
      if (tick.thread().tid() == life.tid()) {
        return tick.pc();
      }
    }
    for (int number = trace.segmentAt(time); number >= 0; number--) {
      if (SegmentCache.includes(trace.segments().get(number), life.tid())) {
        Segment segment = segments.get(number);
        OptionalLong pc = stoppedAt(segment.timeline(), life.tid(), tickIn(segment, time));
        if (pc.isPresent()) {
          return pc.getAsLong();
        }
      }
    }
    throw new IllegalStateException("thread " + life.tid() + " has registers but never ran");
  }

  /** Without a pause, a thread is after its last block or at its last kernel step. */
  private static OptionalLong stoppedAt(Timeline line, int tid, int endTick) {
    for (int i = line.eventAt(endTick); i >= 0; i--) {
      if (line.eventThread(i).tid() != tid) {
        continue;
      }
      int endRun = line.runAfter(i);
      if (endRun > line.eventRun(i)) {
        return OptionalLong.of(line.block(line.blockNumberOf(endRun - 1)).endPc());
      }
      if (line.event(i) instanceof Event.Pause(long pc)) {
        return OptionalLong.of(pc);
      }
      if (line.event(i) instanceof Event.KernelStep step) {
        return OptionalLong.of(step.pc());
      }
    }
    return OptionalLong.empty();
  }

  private static int tickIn(Segment segment, long time) {
    return (int) (Math.min(time, segment.info().endTime()) - segment.info().startTime());
  }
}
