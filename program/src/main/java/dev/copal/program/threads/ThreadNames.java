package dev.copal.program.threads;

import dev.copal.index.lookup.ThreadLife;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Timed;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The names that the kernel had for threads, as {@code ps} shows them. Immutable. */
public final class ThreadNames {
  /** By tid, and then by the time from which each holds. An id can be used again. */
  private final Map<Integer, NavigableMap<Long, String>> names = new HashMap<>();

  public ThreadNames(List<Timed> history) {
    for (Timed timed : history) {
      if (timed.change() instanceof Change.ThreadNamed(int tid, String name)) {
        of(tid).put(timed.time(), name);
      } else if (timed.change() instanceof Change.ThreadStart(GuestThread parent)) {
        Map.Entry<Long, String> inherited = of(parent.tid()).lastEntry();
        if (inherited != null) {
          of(timed.thread().tid()).put(timed.time(), inherited.getValue());
        }
      }
    }
  }

  /** The last name that a thread had. Null in a trace of format 1. */
  public @Nullable String last(ThreadLife thread) {
    return at(thread, thread.endTime());
  }

  /** Likewise the one that it had after a tick. */
  public @Nullable String at(ThreadLife thread, long time) {
    NavigableMap<Long, String> given = names.get(thread.tid());
    Map.Entry<Long, String> last = given == null ? null : given.floorEntry(time);
    return last == null || last.getKey() < thread.startTime() ? null : last.getValue();
  }

  private NavigableMap<Long, String> of(int tid) {
    return names.computeIfAbsent(tid, _ -> new TreeMap<>());
  }
}
