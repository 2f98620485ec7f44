package dev.copal.index.lookup;

import dev.copal.base.Cache;
import dev.copal.base.Cancellation;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.replay.ReplayPool;
import dev.copal.trace.store.Segment;
import dev.copal.trace.store.Trace;
import java.util.function.Function;

/** Decoded segments, and replays to go through them. */
public final class SegmentCache {
  /** A run's number and tick, and its share of the compressed values. */
  private static final long BYTES_OF_A_RUN = 12;

  private static final long BYTES_OF_AN_EVENT = 200;

  private final Trace trace;
  private final Cache<Integer, Segment> decoded;

  public SegmentCache(Trace trace) {
    this.trace = trace;
    decoded = trace.budget().newCache(SegmentCache::bytesOf);
  }

  static boolean includes(SegmentInfo info, int tid) {
    for (GuestThread thread : info.threads()) {
      if (thread.tid() == tid) {
        return true;
      }
    }
    return false;
  }

  public Segment get(int number) {
    Cancellation.check();
    return decoded.get(number, trace::segment);
  }

  public Segment getWithoutKeeping(int number) {
    Cancellation.check();
    Segment kept = decoded.find(number);
    return kept != null ? kept : trace.segment(number);
  }

  /** Lends a replay that is at the start of a segment. */
  public <T> T replay(int number, Replay.Detail detail, Function<Replay, T> use) {
    Replay replay = ReplayPool.borrow();
    replay.start(get(number), detail);
    T result = use.apply(replay);
    ReplayPool.giveBack(replay);
    return result;
  }

  /** The time must be one of the trace's ticks. */
  public Tick tickAt(long time) {
    Segment segment = get(trace.segmentAt(time));
    Timeline line = segment.timeline();
    int tick = (int) (time - segment.info().startTime());
    int event = line.eventAt(tick);
    GuestThread thread = line.eventThread(event);
    if (line.eventTick(event) == tick && line.event(event) instanceof Event.KernelStep step) {
      return new Tick(time, thread, step.pc(), null, 0);
    }
    int run = line.firstRunFrom(tick + 1) - 1;
    Block block = line.block(line.blockNumberOf(run));
    int instruction = tick - line.tickOf(run);
    return new Tick(time, thread, block.pcOf(instruction), block, instruction);
  }

  private static long bytesOf(Segment segment) {
    Timeline line = segment.timeline();
    long bytes = line.runCount() * BYTES_OF_A_RUN + line.eventCount() * BYTES_OF_AN_EVENT;
    for (int i = 0; i < line.eventCount(); i++) {
      if (line.event(i) instanceof Event.Checkpoint) {
        bytes += Register.SLOTS * Long.BYTES;
      } else if (line.event(i) instanceof Event.KernelStep step) {
        for (Change change : step.changes()) {
          bytes += change instanceof Change.MemoryWrite write ? write.bytes().length : 0;
          bytes += change instanceof Change.RegistersSet ? Register.SLOTS * Long.BYTES : 0;
        }
      }
    }
    return bytes;
  }
}
