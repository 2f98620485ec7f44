package dev.copal.program.calls;

import dev.copal.base.Progress;
import dev.copal.index.scan.Pass;
import dev.copal.index.scan.Scan;
import dev.copal.trace.model.Timed;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What it takes to track any segment by itself, and to pass over those without a wanted call. */
final class CallIndex {
  /** Before each segment, and after the last. */
  final List<StackSnapshot> boundaries;

  /** For each segment, all that was called in it. */
  final List<List<Callee>> callees;

  /** For each segment, when its threads ran, as {@link InstructionCounts#pack} gives it. */
  final List<byte[]> stretches;

  /** The frames of the boundaries, each once and after its parent. */
  final List<CallFrame> frames = new ArrayList<>();

  private final Map<Long, Call> crossing = new HashMap<>();

  CallIndex(List<StackSnapshot> boundaries, List<List<Callee>> callees, List<byte[]> stretches) {
    this.stretches = stretches;
    this.boundaries = boundaries;
    this.callees = callees;
    Set<CallFrame> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    for (StackSnapshot boundary : boundaries) {
      boundary.strands().forEach(strand -> collect(strand.top, seen));
      boundary.parked().values().forEach(tops -> tops.forEach(top -> collect(top, seen)));
    }
  }

  /** Reads the segments' control flow in parallel, and tracks it in order. */
  static CallIndex build(
      Scan scan,
      BlockRoles roles,
      Map<Long, List<Timed>> kernelChanges,
      StackSnapshot start,
      Progress progress) {
    List<StackSnapshot> boundaries = new ArrayList<>(List.of(start));
    List<List<Callee>> callees = new ArrayList<>();
    List<byte[]> stretches = new ArrayList<>();
    Map<Callee, Callee> distinct = new HashMap<>();
    Set<Callee> called = new LinkedHashSet<>();
    CallTracker tracker =
        new CallTracker(roles, kernelChanges, start, (_, call) -> called.add(call.callee()));
    scan.run(
        progress,
        Pass.of(
            segment -> new ControlFlow(segment.decoded(), roles, false, Integer.MAX_VALUE),
            flow -> {
              flow.playTo(tracker);
              boundaries.add(tracker.boundary());
              callees.add(
                  called.stream().map(each -> distinct.computeIfAbsent(each, _ -> each)).toList());
              called.clear();
            }),
        Pass.of(segment -> InstructionCounts.pack(segment.decoded().timeline()), stretches::add));
    return new CallIndex(boundaries, callees, stretches);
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
