package dev.copal.program.calls;

import dev.copal.base.Cache;
import dev.copal.base.Lazy;
import dev.copal.index.Recording;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.ByteReader;
import dev.copal.trace.store.ByteWriter;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * How many instructions a thread ran between two times, among those of other threads. Thread-safe.
 */
public final class InstructionCounts {
  private static final long BYTES_OF_A_STRETCH = 100;

  /**
   * Instructions of one thread at consecutive ticks, and how many it ran earlier in the segment.
   */
  private record Stretch(long length, long earlier) {}

  private final Recording recording;
  private final Calls calls;

  /** For a segment, each thread's stretches by their first times. */
  private final Cache<Integer, Map<Integer, NavigableMap<Long, Stretch>>> inside;

  /** For each thread, how many it has run by the end of each segment in which it ran. */
  private final Supplier<Map<Integer, NavigableMap<Integer, Long>>> totals = new Lazy<>(this::sum);

  public InstructionCounts(Recording recording, Calls calls) {
    this.recording = recording;
    this.calls = calls;
    inside =
        recording
            .trace()
            .budget()
            .newCache(
                threads ->
                    BYTES_OF_A_STRETCH * threads.values().stream().mapToLong(Map::size).sum());
  }

  /**
   * What the index of calls keeps of a segment: each stretch's thread, gap from the last, and
   * length.
   */
  static final class Packer {
    private final ByteWriter out = new ByteWriter();
    private int previousEnd;

    void add(int tid, int startTick, int endTick) {
      out.unsigned(tid);
      out.unsigned(startTick - previousEnd);
      out.unsigned(endTick - startTick);
      previousEnd = endTick;
    }

    byte[] toArray() {
      return out.toArray();
    }
  }

  static byte[] pack(Timeline line) {
    var packer = new Packer();
    for (Timeline.Stretch stretch : line.stretches()) {
      int lastRun = stretch.endRun() - 1;
      packer.add(
          stretch.thread().tid(),
          line.tickOf(stretch.firstRun()),
          line.tickOf(lastRun) + line.block(line.blockNumberOf(lastRun)).ticks());
    }
    return packer.toArray();
  }

  /** From a call's first instruction to its last, or to the end of its thread if it never ends. */
  public long of(Call call) {
    int tid = call.thread().tid();
    long end =
        call.endTime() != Recording.NEVER
            ? call.endTime()
            : Math.min(recording.endTime() - 1, CallSpans.cutOff(recording, call));
    int first = recording.trace().segmentAt(call.time());
    int last = recording.trace().segmentAt(end);
    return (first == last ? 0 : before(last, tid) - before(first, tid))
        + within(last, tid, end + 1)
        - within(first, tid, call.time());
  }

  private long before(int segment, int tid) {
    Map.Entry<Integer, Long> total =
        totals.get().getOrDefault(tid, Collections.emptyNavigableMap()).lowerEntry(segment);
    return total == null ? 0 : total.getValue();
  }

  private long within(int segment, int tid, long time) {
    Map.Entry<Long, Stretch> entry =
        inside
            .get(segment, this::stretchesIn)
            .getOrDefault(tid, Collections.emptyNavigableMap())
            .floorEntry(time);
    return entry == null
        ? 0
        : entry.getValue().earlier() + Math.min(entry.getValue().length(), time - entry.getKey());
  }

  private Map<Integer, NavigableMap<Long, Stretch>> stretchesIn(int segment) {
    var in = new ByteReader(calls.stretchesIn(segment));
    Map<Integer, NavigableMap<Long, Stretch>> threads = new HashMap<>();
    long time = recording.trace().segments().get(segment).startTime();
    while (in.hasMore()) {
      NavigableMap<Long, Stretch> own =
          threads.computeIfAbsent(in.unsignedInt(), _ -> new TreeMap<>());
      time += in.unsigned();
      long length = in.unsigned();
      own.put(time, new Stretch(length, total(own)));
      time += length;
    }
    return threads;
  }

  private static long total(NavigableMap<Long, Stretch> stretches) {
    return stretches.isEmpty()
        ? 0
        : stretches.lastEntry().getValue().earlier() + stretches.lastEntry().getValue().length();
  }

  private Map<Integer, NavigableMap<Integer, Long>> sum() {
    Map<Integer, NavigableMap<Integer, Long>> sums = new HashMap<>();
    for (SegmentInfo info : recording.trace().segments()) {
      stretchesIn(info.number())
          .forEach(
              (tid, stretches) -> {
                NavigableMap<Integer, Long> own = sums.computeIfAbsent(tid, _ -> new TreeMap<>());
                own.put(
                    info.number(),
                    total(stretches) + (own.isEmpty() ? 0 : own.lastEntry().getValue()));
              });
    }
    return sums;
  }
}
