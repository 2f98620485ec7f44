package dev.copal.diagnosis.diff;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.program.calls.Call;
import dev.copal.program.calls.Calls;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timed;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Lines up traces that start at unrelated points, by their outermost calls. A call whose path the
 * other trace has too is no difference. Any other is set beside the call that it follows furthest.
 */
final class CallPairs {
  private static final int MOST_PATHS = 1 << 20;
  private static final int MOST_CANDIDATES = 64;
  private static final long MIXER = 0x9e3779b97f4a7c15L;

  /**
   * A trace's outermost calls, by the keys of their functions.
   *
   * @param functions one call for each path, by the path's hash, in time order
   */
  private record Catalog(
      Run run, Map<Long, SequencedMap<Long, Paths.Span>> functions, Map<Long, Long> counts) {
    long callsOfFunctionsIn(Catalog other) {
      return other.counts.keySet().stream().mapToLong(key -> counts.getOrDefault(key, 0L)).sum();
    }
  }

  private final Catalog first;
  private final Catalog second;
  private final PassedOver passed;

  CallPairs(Run one, Run other, PassedOver passed, Runnable onSegment) {
    this.passed = passed;
    first = catalog(one, onSegment);
    second = catalog(other, onSegment);
  }

  Diff.Compared compared() {
    return new Diff.Compared.Calls(
        first.callsOfFunctionsIn(second), second.callsOfFunctionsIn(first));
  }

  /** A pair for each function whose calls differ, with the first trace's call first. */
  List<List<Paths.Span>> differing() {
    List<List<Paths.Span>> pairs = new ArrayList<>();
    Set<Long> functions = new LinkedHashSet<>(first.functions().keySet());
    functions.addAll(second.functions().keySet());
    for (Long function : functions) {
      SequencedMap<Long, Paths.Span> ones = first.functions().get(function);
      SequencedMap<Long, Paths.Span> others = second.functions().get(function);
      if (ones == null || others == null) {
        passed.add(Excuse.UNPAIRED_FUNCTION);
        continue;
      }
      Paths.Span one = odd(first.run(), ones, others);
      Paths.Span other = odd(second.run(), others, ones);
      if (one != null
          && (other == null || (isFatal(first.run(), one) && !isFatal(second.run(), other)))) {
        pairs.add(nearest(others, candidate -> List.of(one, candidate)));
      } else if (other != null) {
        pairs.add(nearest(ones, candidate -> List.of(candidate, other)));
      }
    }
    return pairs;
  }

  /** Of the calls that have no twin, the one in which the thread died, or else the first. */
  private static Paths.@Nullable Span odd(
      Run run, Map<Long, Paths.Span> calls, Map<Long, Paths.Span> twins) {
    return calls.entrySet().stream()
        .filter(path -> !twins.containsKey(path.getKey()))
        .map(Map.Entry::getValue)
        .filter(call -> call.to() != Recording.NEVER)
        .min(Comparator.comparing(call -> !isFatal(run, call)))
        .orElse(null);
  }

  private static boolean isFatal(Run run, Paths.Span call) {
    Timed fatal = call.to() < call.life().endTime() ? null : run.fatalSignal(call.life());
    return fatal != null && fatal.thread().tid() == call.life().tid();
  }

  private List<Paths.Span> nearest(
      SequencedMap<Long, Paths.Span> candidates, Function<Paths.Span, List<Paths.Span>> pairing) {
    List<Paths.Span> best = List.of();
    long furthest = -1;
    for (Paths.Span each :
        candidates.reversed().values().stream().limit(MOST_CANDIDATES).toList()) {
      List<Paths.Span> pair = pairing.apply(each);
      Paths trial = new Paths(first.run(), second.run(), new PassedOver(), () -> {});
      trial.compare(pair.getFirst(), pair.getLast());
      if (trial.shared() > furthest) {
        furthest = trial.shared();
        best = pair;
      }
    }
    return best;
  }

  private Catalog catalog(Run run, Runnable onSegment) {
    Map<Long, SequencedMap<Long, Paths.Span>> functions = new LinkedHashMap<>();
    Map<ThreadLife, OwnInstructions> cursors = new HashMap<>();
    Map<Long, Long> counts = new HashMap<>();
    int paths = 0;
    for (SegmentInfo segment : run.recording.trace().segments()) {
      for (Calls.Entered entered : run.calls.enteredIn(segment.number(), _ -> true)) {
        Call call = entered.call();
        ThreadLife life =
            Objects.requireNonNull(
                run.recording.processes().thread(call.thread().tid(), call.time()));
        OwnInstructions cursor = cursors.computeIfAbsent(life, _ -> Paths.along(run, life));
        while (cursor.left > 0 && cursor.time < call.time()) {
          cursor.advance(cursor.left);
        }
        // The cursor is past the calls inside a call, and skips handlers and the runtime.
        if (cursor.left > 0 && cursor.time == call.time()) {
          var known = functions.computeIfAbsent(cursor.key, _ -> new LinkedHashMap<>());
          counts.merge(cursor.key, 1L, Long::sum);
          long end = Math.min(call.endTime(), life.endTime());
          long path = hashUpTo(cursor, end);
          if (paths == MOST_PATHS && !known.isEmpty()) {
            passed.add(Excuse.TOO_MANY_PATHS, known.containsKey(path) ? 0 : 1);
          } else if (known.putIfAbsent(path, new Paths.Span(life, call.time(), end)) == null) {
            paths = Math.min(paths + 1, MOST_PATHS);
          }
        }
      }
      onSegment.run();
    }
    return new Catalog(run, functions, counts);
  }

  /** Only the jumps count, because two runs may cut the same code into different blocks. */
  private static long hashUpTo(OwnInstructions cursor, long end) {
    long hash = 0;
    long reached = cursor.key;
    for (; cursor.left > 0 && cursor.time <= end; cursor.advance(cursor.left)) {
      if (cursor.key != reached) {
        hash = mix(mix(hash, reached), cursor.key);
      }
      reached = cursor.endKey();
    }
    return mix(hash, reached);
  }

  private static long mix(long hash, long key) {
    return Long.rotateLeft((hash ^ key) * MIXER, Integer.SIZE);
  }
}
