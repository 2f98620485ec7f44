package dev.copal.program.calls;

import dev.copal.base.Cache;
import dev.copal.base.Lazy;
import dev.copal.base.Progress;
import dev.copal.index.Recording;
import dev.copal.index.scan.Pass;
import dev.copal.index.scan.ScannedSegment;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.Segment;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * How many instructions a thread ran between two times, among those of other threads. Thread-safe.
 */
public final class InstructionCounts {
  private static final long BYTES_OF_A_TURN = 100;

  /**
   * Instructions of one thread at consecutive ticks, and how many it ran earlier in the segment.
   */
  private record Stretch(long length, long earlier) {}

  private final Recording recording;
  private final Progress progress;

  /** For a segment, each thread's stretches by their first times. */
  private final Cache<Integer, Map<Integer, NavigableMap<Long, Stretch>>> inside;

  /** For each thread, how many it has run by the end of each segment in which it appears. */
  private final Supplier<Map<Integer, NavigableMap<Integer, Long>>> totals = new Lazy<>(this::sum);

  public InstructionCounts(Recording recording, Progress progress) {
    this.recording = recording;
    this.progress = progress;
    inside =
        recording
            .trace()
            .budget()
            .newCache(
                threads -> BYTES_OF_A_TURN * threads.values().stream().mapToLong(Map::size).sum());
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
            .get(segment, _ -> stretchesIn(recording.scannedSegment(segment)))
            .getOrDefault(tid, Collections.emptyNavigableMap())
            .floorEntry(time);
    return entry == null
        ? 0
        : entry.getValue().earlier() + Math.min(entry.getValue().length(), time - entry.getKey());
  }

  private static Map<Integer, NavigableMap<Long, Stretch>> stretchesIn(Segment segment) {
    Timeline line = segment.timeline();
    Map<Integer, NavigableMap<Long, Stretch>> threads = new HashMap<>();
    for (Timeline.Stretch stretch : line.stretches()) {
      int start = line.tickOf(stretch.firstRun());
      int lastRun = stretch.endRun() - 1;
      long length =
          (long) line.tickOf(lastRun) + line.block(line.blockNumberOf(lastRun)).ticks() - start;
      NavigableMap<Long, Stretch> own =
          threads.computeIfAbsent(stretch.thread().tid(), _ -> new TreeMap<>());
      own.put(segment.info().startTime() + start, new Stretch(length, total(own)));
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
    recording
        .scan()
        .run(
            progress,
            Pass.of(
                InstructionCounts::shares,
                shares ->
                    shares.forEach(
                        share -> {
                          NavigableMap<Integer, Long> own =
                              sums.computeIfAbsent(share.tid(), _ -> new TreeMap<>());
                          own.put(
                              share.segment(),
                              share.instructions()
                                  + (own.isEmpty() ? 0 : own.lastEntry().getValue()));
                        })));
    return sums;
  }

  private record Share(int segment, int tid, long instructions) {}

  /** The journal has the answer for a segment with one thread. */
  private static List<Share> shares(ScannedSegment segment) {
    SegmentInfo info = segment.info();
    return info.threads().size() == 1
        ? List.of(new Share(info.number(), info.threads().getFirst().tid(), info.instructions()))
        : stretchesIn(segment.decoded()).entrySet().stream()
            .map(each -> new Share(info.number(), each.getKey(), total(each.getValue())))
            .toList();
  }
}
