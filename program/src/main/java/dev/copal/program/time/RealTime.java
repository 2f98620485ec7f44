package dev.copal.program.time;

import dev.copal.base.Cache;
import dev.copal.index.lookup.SystemCall;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Timed;
import dev.copal.trace.store.Trace;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Relates ticks to the real clock, in microseconds since 1970. The recorder reads that clock at
 * each system call, each step of the kernel and each segment's end; between two readings, ticks are
 * taken to be evenly spaced. All answers come from the journal, and are empty for a trace of format
 * 1. Thread-safe.
 */
public final class RealTime {
  private static final long BYTES_OF_A_READING = 48;

  record Reading(long time, long micros, long callNanos) {}

  private final Trace trace;
  private final Cache<Integer, List<Reading>> readings;

  public RealTime(Trace trace) {
    this.trace = trace;
    readings = trace.budget().newCache(list -> list.size() * BYTES_OF_A_READING);
  }

  /** When a tick was. Empty outside the trace. */
  public OptionalLong microsAt(long time) {
    if (trace.segments().isEmpty() || time < trace.startTime() || time > trace.endTime()) {
      return OptionalLong.empty();
    }
    int segment = trace.segmentAt(time);
    List<Reading> own = readingsOf(segment);
    int next = countUpTo(own, time);
    List<Reading> earlier =
        next > 0 || segment == 0 ? own.subList(0, next) : readingsOf(segment - 1);
    if (earlier.isEmpty()) {
      return OptionalLong.empty();
    }
    return interpolate(earlier.getLast(), next < own.size() ? own.get(next) : null, time);
  }

  /** The first time that is not before a moment, or the trace's end if all are. */
  public OptionalLong timeAt(long micros) {
    long low = trace.startTime();
    long high = trace.endTime();
    if (microsAt(high).isEmpty()) {
      return OptionalLong.empty();
    }
    while (low < high) {
      long middle = (low + high) >>> 1;
      if (microsAt(middle).orElse(Long.MIN_VALUE) < micros) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return OptionalLong.of(low);
  }

  /** Empty unless the recorder saw the call both start and return. */
  public OptionalLong nanosOf(SystemCall call) {
    if (call.exit() == null) {
      return OptionalLong.empty();
    }
    List<Reading> own = readingsOf(trace.segmentAt(call.endTime()));
    int count = countUpTo(own, call.endTime());
    Reading last = count == 0 ? null : own.get(count - 1);
    return last == null || last.time != call.endTime() || last.callNanos < 0
        ? OptionalLong.empty()
        : OptionalLong.of(last.callNanos);
  }

  static OptionalLong interpolate(Reading before, @Nullable Reading after, long time) {
    if (before.time == time) {
      return OptionalLong.of(before.micros);
    } else if (after == null) {
      return OptionalLong.empty();
    }
    double share = (double) (time - before.time) / (after.time - before.time);
    return OptionalLong.of(before.micros + (long) (share * (after.micros - before.micros)));
  }

  /** How many of the readings are at or before a time. */
  static int countUpTo(List<Reading> list, long time) {
    int low = 0;
    int high = list.size();
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (list.get(middle).time <= time) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  private List<Reading> readingsOf(int segment) {
    return readings.get(
        segment,
        _ -> {
          List<Reading> found = new ArrayList<>();
          for (Timed note : trace.notes(segment)) {
            if (note.change() instanceof Change.Clock(long micros, long callNanos)) {
              found.add(new Reading(note.time(), micros, callNanos));
            }
          }
          return found;
        });
  }
}
