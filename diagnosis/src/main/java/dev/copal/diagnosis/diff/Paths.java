package dev.copal.diagnosis.diff;

import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.Tick;
import dev.copal.program.io.SystemCallFacts;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Timed;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Walks a thread of each run in step, up to the first instruction that they do not share. */
final class Paths {
  /** Where a thread is at a fork: the last shared instruction and its next, each -1 if none. */
  record Position(ThreadLife life, long last, long next) {}

  /** A thread from one tick to another. */
  record Span(ThreadLife life, long from, long to) {
    static Span whole(ThreadLife life) {
      return new Span(life, life.startTime(), life.endTime());
    }
  }

  record Fork(Position first, Position second) {}

  private final Run first;
  private final Run second;
  private final PassedOver passed;
  private final Runnable onSegment;
  private long shared;

  Paths(Run first, Run second, PassedOver passed, Runnable onSegment) {
    this.first = first;
    this.second = second;
    this.passed = passed;
    this.onSegment = onSegment;
  }

  /** How many instructions have been found equal. */
  long shared() {
    return shared;
  }

  /**
   * A signal may come anywhere, so the nth handler is compared with the nth, apart from the rest.
   */
  @Nullable Fork compare(Span span, Span otherSpan) {
    ThreadLife one = span.life();
    ThreadLife other = otherSpan.life();
    NavigableMap<Long, Long> handlers = handlers(first, span);
    NavigableMap<Long, Long> otherHandlers = handlers(second, otherSpan);
    Fork fork =
        walk(
            one,
            along(first, span, handlers, onSegment),
            other,
            along(second, otherSpan, otherHandlers, () -> {}));
    passed.add(Excuse.UNPAIRED_HANDLER, Math.abs(handlers.size() - otherHandlers.size()));
    while (!handlers.isEmpty() && !otherHandlers.isEmpty()) {
      Map.Entry<Long, Long> next = handlers.pollFirstEntry();
      if (fork != null && fork.first().next() >= 0 && fork.first().last() < next.getKey()) {
        break;
      }
      Fork inside =
          walk(
              one,
              within(first, one, next),
              other,
              within(second, other, otherHandlers.pollFirstEntry()));
      if (inside != null
          && inside.first().next() >= 0
          && inside.second().next() >= 0
          && inside.first().last() >= 0) {
        return inside;
      }
      passed.add(Excuse.OTHER_HANDLER, inside == null ? 0 : 1);
    }
    return fork;
  }

  /** All of a thread, but for its handlers. */
  static OwnInstructions along(Run run, ThreadLife life) {
    Span span = Span.whole(life);
    return along(run, span, handlers(run, span), () -> {});
  }

  private static OwnInstructions along(
      Run run, Span span, NavigableMap<Long, Long> handlers, Runnable onSegment) {
    return new OwnInstructions(run, span.life().tid(), span.from(), span.to(), handlers, onSegment);
  }

  private static OwnInstructions within(Run run, ThreadLife life, Map.Entry<Long, Long> times) {
    return new OwnInstructions(
        run, life.tid(), times.getKey(), times.getValue(), new TreeMap<>(), () -> {});
  }

  private @Nullable Fork walk(
      ThreadLife one, OwnInstructions a, ThreadLife other, OwnInstructions b) {
    while (true) {
      inStep(a, b);
      if (a.left == 0 && b.left == 0) {
        return null;
      }
      Fork fork = new Fork(position(one, a), position(other, b));
      if (!resumesRepeat(first, a) && !resumesRepeat(second, b) && !leaveLibrary(a, b)) {
        return fork;
      }
    }
  }

  private void inStep(OwnInstructions a, OwnInstructions b) {
    long gap = a.skipped - b.skipped;
    long detours = gap != 0 && a.lastTime < 0 ? 1 : 0;
    long equal = 0;
    while (a.left > 0 && b.left > 0 && a.key == b.key) {
      int count = Math.min(a.left, b.left);
      a.advance(count);
      b.advance(count);
      equal += count;
      if (a.skipped - b.skipped != gap) {
        gap = a.skipped - b.skipped;
        detours++;
      }
    }
    shared += equal;
    passed.add(Excuse.RUNTIME_DETOUR, detours);
  }

  private static Position position(ThreadLife life, OwnInstructions cursor) {
    return new Position(life, cursor.lastTime, cursor.left == 0 ? -1 : cursor.time);
  }

  /** A rep instruction that was interrupted runs twice. Goes past the second part. */
  private static boolean resumesRepeat(Run run, OwnInstructions cursor) {
    if (cursor.left == 0 || cursor.lastTime < 0) {
      return false;
    }
    Tick last = run.tickAt(cursor.lastTime);
    boolean resumes = run.keyOf(last) == cursor.key && last.facts().repeats();
    if (resumes) {
      cursor.advance(1);
    }
    return resumes;
  }

  /** Whether the paths part in inlined library code and leave it at the same instruction. */
  private boolean leaveLibrary(OwnInstructions a, OwnInstructions b) {
    if (a.lastTime < 0
        || !first.frames(first.tickAt(a.lastTime)).getFirst().isCompiledInLibrary()) {
      return false;
    }
    for (OwnInstructions cursor : List.of(a, b)) {
      while (cursor.left > 0 && cursor.place().isCompiledInLibrary()) {
        cursor.advance(1);
      }
    }
    boolean met = a.left > 0 && b.left > 0 && a.key == b.key;
    passed.add(Excuse.LIBRARY_DETOUR, met ? 1 : 0);
    return met;
  }

  /** The outermost handlers that returned, of signals that no instruction raised. */
  private static NavigableMap<Long, Long> handlers(Run run, Span span) {
    ThreadLife life = span.life();
    TreeMap<Long, Boolean> entries = new TreeMap<>();
    for (Timed timed : run.signals) {
      if (timed.thread().tid() == life.tid()
          && life.livesAt(timed.time())
          && timed.time() >= span.from()
          && timed.time() <= span.to()
          && timed.change() instanceof Change.Signal signal
          && signal.handler() != 0) {
        entries.put(timed.time(), signal.fault());
      }
    }
    NavigableMap<Long, Long> handlers = new TreeMap<>();
    if (!entries.isEmpty()) {
      Predicate<SystemCall> returns =
          call -> call.thread().tid() == life.tid() && SystemCallFacts.returnsFromHandler(call);
      for (SystemCall call : run.lastCalls(returns, life.endTime(), Integer.MAX_VALUE).reversed()) {
        Map.Entry<Long, Boolean> entry = entries.headMap(call.time(), false).pollLastEntry();
        if (entry != null && !entry.getValue()) {
          handlers.tailMap(entry.getKey()).clear();
          handlers.put(entry.getKey(), call.time());
        }
      }
    }
    return handlers;
  }
}
