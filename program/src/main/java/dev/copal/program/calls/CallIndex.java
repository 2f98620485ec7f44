package dev.copal.program.calls;

import dev.copal.trace.model.Timed;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What it takes to track any segment by itself, and to pass over those without a wanted call. */
final class CallIndex {
  /** Before each segment, and after the last. */
  final List<StackSnapshot> boundaries;

  /** All that was ever called, by address and name. */
  final List<Callee> callees;

  /** Those that were seen without their arguments, so that a replay has to find their calls. */
  final List<Callee> unwatched;

  /** For each segment, when its threads ran, as {@link InstructionCounts#pack} gives it. */
  final List<byte[]> stretches;

  /** The frames of the boundaries, each once and after its parent. */
  final List<CallFrame> frames = new ArrayList<>();

  private final Map<Long, Call> crossing = new HashMap<>();

  CallIndex(
      List<StackSnapshot> boundaries,
      List<Callee> callees,
      List<Callee> unwatched,
      List<byte[]> stretches) {
    this.unwatched = unwatched;
    this.stretches = stretches;
    this.boundaries = boundaries;
    this.callees = callees;
    Set<CallFrame> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    for (StackSnapshot boundary : boundaries) {
      boundary.strands().forEach(strand -> collect(strand.top, seen));
      boundary.parked().values().forEach(tops -> tops.forEach(top -> collect(top, seen)));
    }
  }

  /** Collects an index, as a tracker goes through every segment in order. */
  static final class Builder {
    private static final Comparator<Callee> ORDER =
        Comparator.comparingLong(Callee::pc)
            .thenComparing(Callee::name, Comparator.nullsFirst(Comparator.naturalOrder()));

    final CallTracker tracker;
    private final List<StackSnapshot> boundaries = new ArrayList<>();

    /** Each with whether the arguments of every call were given. */
    private final Map<Callee, Boolean> callees = new HashMap<>();

    private final List<byte[]> stretches = new ArrayList<>();

    Builder(BlockRoles roles, Map<Long, List<Timed>> kernelChanges, StackSnapshot start) {
      boundaries.add(start);
      tracker = new CallTracker(roles, kernelChanges, start, (_, call) -> note(call));
    }

    private void note(Call call) {
      Boolean watched = callees.get(call.callee());
      if (watched == null || (watched && !call.hasArguments())) {
        callees.put(call.callee(), call.hasArguments());
      }
    }

    void endSegment(byte[] itsStretches) {
      boundaries.add(tracker.boundary());
      stretches.add(itsStretches);
    }

    CallIndex build() {
      List<Callee> all = callees.keySet().stream().sorted(ORDER).toList();
      List<Callee> unwatched =
          all.stream().filter(each -> !callees.getOrDefault(each, false)).toList();
      return new CallIndex(boundaries, all, unwatched, stretches);
    }
  }

  /** Gives a call that its segment left open the end that it has later. */
  void complete(Call call) {
    Call whole = crossing.get(call.time());
    if (whole != null) {
      call.end(whole.endTime(), whole.returned(), whole.result());
    }
  }

  private void collect(@Nullable CallFrame top, Set<CallFrame> seen) {
    int first = frames.size();
    for (CallFrame frame = top; frame != null && seen.add(frame); frame = frame.parent) {
      frames.add(frame);
      if (frame.call != null) {
        crossing.put(frame.call.time(), frame.call);
      }
    }
    Collections.reverse(frames.subList(first, frames.size()));
  }
}
