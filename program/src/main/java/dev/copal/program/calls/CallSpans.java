package dev.copal.program.calls;

import dev.copal.base.Cache;
import dev.copal.base.Lazy;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.ThreadLife;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * How long each call lasted. A call either outlives its segment, and then the index of calls has
 * it, or lies inside one, which has to be replayed. Thread-safe.
 */
public final class CallSpans {
  /** So few calls take this many ticks that those of very many segments can be kept. */
  public static final long LONG_CALL = 2048;

  private static final long BYTES_OF_A_SPAN = 56;

  private record Inside(int segment, long leastTicks) {}

  private final Recording recording;
  private final Calls calls;
  private final Cache<Inside, List<CallSpan>> inside;
  private final Supplier<NavigableMap<Long, CallSpan>> crossing = new Lazy<>(this::findCrossing);

  public CallSpans(Recording recording, Calls calls) {
    this.recording = recording;
    this.calls = calls;
    inside = recording.trace().budget().newCache(spans -> BYTES_OF_A_SPAN * spans.size());
  }

  /** The calls that outlive their segments, by their times. */
  public NavigableMap<Long, CallSpan> crossing() {
    return crossing.get();
  }

  /** The calls that lie inside a segment, in order: all of them, or each {@link #LONG_CALL}. */
  public List<CallSpan> inside(int segment, boolean onlyLong) {
    return inside.get(new Inside(segment, onlyLong ? LONG_CALL : 1), this::replay);
  }

  /**
   * The last tick of a call, as a process sees it at a time. A forked child inherits its parent's
   * open calls, and ends them at times of its own. Empty if no call starts at {@code callTime}.
   */
  public OptionalLong lastTime(long callTime, int pid, long time) {
    CallSpan span = crossing().get(callTime);
    if (span == null) {
      span =
          inside(recording.trace().segmentAt(callTime), false).stream()
              .filter(each -> each.time() == callTime)
              .findFirst()
              .orElse(null);
    }
    ThreadLife heir = recording.processes().thread(pid, time);
    if (span == null || span.thread().pid() == pid || heir == null) {
      return span == null ? OptionalLong.empty() : OptionalLong.of(span.lastTime());
    }
    long open = heir.startTime();
    for (long closed = Math.min(heir.endTime(), recording.endTime() - 1) + 1; closed - open > 1; ) {
      long middle = (open + closed) >>> 1;
      if (calls.stackAt(pid, middle).stream()
          .anyMatch(frame -> frame.callTime().orElse(-1) == callTime)) {
        open = middle;
      } else {
        closed = middle;
      }
    }
    return OptionalLong.of(open);
  }

  private List<CallSpan> replay(Inside wanted) {
    NavigableMap<Long, CallSpan> outliving = crossing();
    long lastTick = recording.trace().segments().get(wanted.segment()).endTime() - 1;
    return calls.withoutArguments(wanted.segment()).stream()
        .map(entered -> span(entered, lastTick))
        .filter(span -> span.ticks() >= wanted.leastTicks() && !outliving.containsKey(span.time()))
        .toList();
  }

  private NavigableMap<Long, CallSpan> findCrossing() {
    NavigableMap<Long, CallSpan> found = new TreeMap<>();
    for (Calls.Entered entered : calls.outlivingTheirSegments()) {
      found.putIfAbsent(entered.call().time(), span(entered, recording.endTime() - 1));
    }
    return Collections.unmodifiableNavigableMap(found);
  }

  private CallSpan span(Calls.Entered entered, long latest) {
    Call call = entered.call();
    long end =
        call.endTime() != Recording.NEVER
            ? call.endTime()
            : Math.min(latest, cutOff(recording, call));
    return new CallSpan(
        call.time(),
        Math.max(call.time(), end),
        call.thread(),
        entered.frame().depth(),
        call.callee());
  }

  /** When the thread or the program of a call ended. */
  static long cutOff(Recording recording, Call call) {
    ThreadLife thread = recording.processes().thread(call.thread().tid(), call.time());
    ProcessImage image = recording.processes().at(call.thread().pid(), call.time());
    return Math.min(
        thread == null ? Recording.NEVER : thread.endTime(),
        image == null ? Recording.NEVER : image.endTime());
  }
}
