package dev.copal.index.lookup;

import dev.copal.base.Cache;
import dev.copal.index.Recording;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timed;
import dev.copal.trace.store.Trace;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The system calls of a trace. They come from the journal, so no segment is read. */
public final class SystemCalls {
  private static final long BYTES_OF_AN_EDGE = 200;

  private final Trace trace;
  private final Processes processes;
  private final Cache<Integer, List<Timed>> edges;
  private final Cache<Integer, List<SystemCall>> entered;

  public SystemCalls(Trace trace, Processes processes) {
    this.trace = trace;
    this.processes = processes;
    edges = trace.budget().newCache(list -> list.size() * BYTES_OF_AN_EDGE);
    entered = trace.budget().newCache(list -> list.size() * BYTES_OF_AN_EDGE);
  }

  /** The calls that were entered in a segment, in order, wherever they return. */
  public List<SystemCall> enteredIn(int segment) {
    List<SystemCall> calls = new ArrayList<>();
    Map<Integer, Integer> pending = new HashMap<>();
    for (Timed edge : edgesOf(segment)) {
      if (edge.change() instanceof Change.SyscallEntry entry) {
        pending.put(edge.thread().tid(), calls.size());
        calls.add(
            new SystemCall(edge.time(), Recording.NEVER, edge.thread(), edge.pc(), entry, null));
      } else if (edge.change() instanceof Change.SyscallReturn exit) {
        Integer place = pending.remove(exit.enteredByTid());
        if (place != null) {
          calls.set(place, ended(calls.get(place), edge));
        }
      }
    }
    pending.values().forEach(place -> calls.set(place, endedLater(calls.get(place), segment)));
    return calls;
  }

  /** The calls that were under way when the trace starts. They have the time before its first. */
  public List<SystemCall> enteredEarlier() {
    List<SystemCall> calls = new ArrayList<>();
    for (Timed edge : trace.opening().state()) {
      if (edge.change() instanceof Change.SyscallEntry entry) {
        calls.add(
            endedLater(
                new SystemCall(edge.time(), Recording.NEVER, edge.thread(), edge.pc(), entry, null),
                -1));
      }
    }
    return calls;
  }

  /** The call whose {@code syscall} instruction or whose return took a tick, if any. */
  public @Nullable SystemCall at(long time) {
    if (time < trace.startTime() || time >= trace.endTime()) {
      return null;
    }
    int segment = trace.segmentAt(time);
    List<Timed> all = edgesOf(segment);
    int place = countBefore(all, Timed::time, time);
    Timed edge = place < all.size() ? all.get(place) : null;
    if (edge == null || edge.time() != time) {
      return null;
    }
    return edge.change() instanceof Change.SyscallReturn exit
        ? lastEntered(exit.enteredByTid(), time - 1)
        : lastEntered(edge.thread().tid(), time);
  }

  /** The calls that were entered after a time, in order. */
  public Stream<SystemCall> enteredAfter(long time) {
    return IntStream.range(trace.segmentAt(time), trace.segments().size())
        .mapToObj(this::keptOf)
        .flatMap(
            calls ->
                calls
                    .subList(countBefore(calls, SystemCall::time, time + 1), calls.size())
                    .stream());
  }

  /** How many calls may have written memory that the trace does not show. */
  public long countWithUnknownWrites() {
    long count = 0;
    for (SegmentInfo info : trace.segments()) {
      for (Timed edge : trace.syscalls(info.number())) {
        count += edge.change() instanceof Change.SyscallReturn exit && !exit.writesKnown() ? 1 : 0;
      }
    }
    return count;
  }

  private @Nullable SystemCall lastEntered(int tid, long latest) {
    for (int segment = trace.segmentAt(latest); segment >= 0; segment--) {
      if (SegmentCache.includes(trace.segments().get(segment), tid)) {
        List<SystemCall> calls = keptOf(segment);
        for (SystemCall call :
            calls.subList(0, countBefore(calls, SystemCall::time, latest + 1)).reversed()) {
          if (call.thread().tid() == tid) {
            return call;
          }
        }
      }
    }
    return enteredEarlier().stream()
        .filter(call -> call.thread().tid() == tid)
        .findAny()
        .orElse(null);
  }

  private SystemCall endedLater(SystemCall call, int segment) {
    int tid = call.thread().tid();
    ThreadLife life = processes.thread(tid, call.time());
    int last = trace.segmentAt(life == null ? Recording.NEVER : life.endTime());
    for (int later = segment + 1; later <= last; later++) {
      // An exec returns under another id, in the step that ends this one.
      boolean possible = later == last || SegmentCache.includes(trace.segments().get(later), tid);
      for (Timed edge : possible ? edgesOf(later) : List.<Timed>of()) {
        if (edge.change() instanceof Change.SyscallReturn exit) {
          if (exit.enteredByTid() == tid) {
            return ended(call, edge);
          }
        } else if (edge.thread().tid() == tid) {
          return call;
        }
      }
    }
    return call;
  }

  private static SystemCall ended(SystemCall call, Timed exit) {
    return new SystemCall(
        call.time(),
        exit.time(),
        call.thread(),
        call.pc(),
        call.entry(),
        (Change.SyscallReturn) exit.change());
  }

  private List<Timed> edgesOf(int segment) {
    return edges.get(segment, trace::syscalls);
  }

  private List<SystemCall> keptOf(int segment) {
    return entered.get(segment, this::enteredIn);
  }

  private static <T> int countBefore(List<T> inOrder, ToLongFunction<T> timeOf, long time) {
    int low = 0;
    int high = inOrder.size();
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (timeOf.applyAsLong(inOrder.get(middle)) < time) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
}
