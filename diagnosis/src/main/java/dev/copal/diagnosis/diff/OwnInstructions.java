package dev.copal.diagnosis.diff;

import dev.copal.program.names.SourcePlace;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timeline;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Goes through the instructions of the program's own code that one thread ran. Reads no values. */
final class OwnInstructions {
  private final Run run;
  private final int tid;
  private final long from;
  private final long to;

  /** From start to end, the times of signal handlers that are left out. */
  private final NavigableMap<Long, Long> omitted;

  private final Runnable onSegment;
  private int nextSegment;
  private @Nullable Timeline line;
  private long segmentStart;
  private boolean[] own = {};
  private long[] keys = {};
  private int nextStretch;
  private int nextRun;
  private int endRun;
  private @Nullable Block block;
  private int done;

  /** Of the instruction that it is at: see {@link Run#keyOf(Tick)}. */
  long key;

  long time;

  /** The instructions left in this block; 0 at the end. */
  int left;

  /** The time of the last instruction that it went past, or -1. */
  long lastTime = -1;

  /** How many instructions of the runtime it has gone past. */
  long skipped;

  OwnInstructions(
      Run run, int tid, long from, long to, NavigableMap<Long, Long> omitted, Runnable onSegment) {
    this.run = run;
    this.tid = tid;
    this.from = from;
    this.to = to;
    this.omitted = omitted;
    this.onSegment = onSegment;
    nextSegment = run.recording.trace().segmentAt(from);
    nextBlock();
  }

  /** Goes past instructions of this block. */
  void advance(int count) {
    lastTime = time + count - 1;
    if (count == left) {
      nextBlock();
    } else {
      Block current = Objects.requireNonNull(block);
      key += current.pcOf(done + count) - current.pcOf(done);
      done += count;
      time += count;
      left -= count;
    }
  }

  /** The key that the instruction after this block would have. */
  long endKey() {
    Block current = Objects.requireNonNull(block);
    return key + current.endPc() - current.pcOf(done);
  }

  SourcePlace place() {
    return run.symbols.of(Objects.requireNonNull(block), done);
  }

  private void nextBlock() {
    while (nextRun < endRun || nextStretch()) {
      Timeline timeline = Objects.requireNonNull(line);
      int number = timeline.blockNumberOf(nextRun);
      int tick = timeline.tickOf(nextRun++);
      Block next = timeline.block(number);
      if (segmentStart + tick > to) {
        break;
      } else if (segmentStart + tick < from) {
        continue;
      } else if (own[number]) {
        block = next;
        key = keys[number];
        time = segmentStart + tick;
        left = next.ticks();
        done = 0;
        return;
      }
      skipped += next.ticks();
    }
    left = 0;
  }

  /** Handlers start and end with events, so a stretch is left out whole or not at all. */
  private boolean nextStretch() {
    do {
      Timeline timeline = line;
      while (timeline != null && nextStretch < timeline.stretches().size()) {
        Timeline.Stretch stretch = timeline.stretches().get(nextStretch++);
        long start = segmentStart + timeline.tickOf(stretch.firstRun());
        if (start > to) {
          return false;
        } else if (stretch.thread().tid() == tid && !isOmitted(start)) {
          nextRun = stretch.firstRun();
          endRun = stretch.endRun();
          return true;
        }
      }
    } while (nextSegment());
    return false;
  }

  private boolean isOmitted(long start) {
    Map.Entry<Long, Long> handler = omitted.floorEntry(start);
    return handler != null && start <= handler.getValue();
  }

  private boolean nextSegment() {
    List<SegmentInfo> segments = run.recording.trace().segments();
    while (nextSegment < segments.size() && segments.get(nextSegment).startTime() <= to) {
      SegmentInfo info = segments.get(nextSegment++);
      if (info.threads().stream().anyMatch(thread -> thread.tid() == tid)) {
        load(info);
        return true;
      }
    }
    return false;
  }

  private void load(SegmentInfo info) {
    Timeline timeline = run.recording.segment(info.number()).timeline();
    line = timeline;
    segmentStart = info.startTime();
    nextStretch = 0;
    own = new boolean[timeline.blockCount()];
    keys = new long[own.length];
    for (int number = 0; number < own.length; number++) {
      Block each = timeline.block(number);
      own[number] = each.ticks() > 0 && run.code.includes(each);
      keys[number] = own[number] ? run.keyOf(each) : 0;
    }
    onSegment.run();
  }
}
