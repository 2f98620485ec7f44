package dev.copal.program.navigation;

import dev.copal.base.Cancellation;
import dev.copal.index.Recording;
import dev.copal.index.lookup.Tick;
import dev.copal.index.tables.Scope;
import dev.copal.program.calls.Callee;
import dev.copal.program.calls.Calls;
import dev.copal.program.lines.LineHits;
import dev.copal.program.names.ShortNames;
import dev.copal.program.values.Expressions;
import dev.copal.trace.model.GuestThread;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The times at which one {@link StopSite} is reached, found a segment at a time. For one thread.
 */
public final class BreakpointHits {
  /** {@code problem} says why the condition could not be evaluated, which counts as its holding. */
  public record Hit(long time, GuestThread thread, @Nullable String problem) {}

  private static final int HITS_TRIED = 20;

  private final Recording recording;
  private final Calls calls;
  private final Stepper stepper;
  private final Expressions expressions;
  private final StopSite breakpoint;
  private final LineHits.@Nullable Search lines;
  private final BitSet segments;

  public BreakpointHits(
      Recording recording,
      Calls calls,
      LineHits lineHits,
      Stepper stepper,
      Expressions expressions,
      StopSite breakpoint) {
    this.recording = recording;
    this.calls = calls;
    this.stepper = stepper;
    this.expressions = expressions;
    this.breakpoint = breakpoint;
    lines =
        breakpoint.where() instanceof StopSite.Line(String file, int line)
            ? lineHits.ofBreakpoint(file, line)
            : null;
    segments =
        lines != null
            ? lines.segments()
            : breakpoint.where() instanceof StopSite.Function(String name)
                ? calls.segmentsCalling(callee -> isNamed(callee, name))
                : new BitSet();
  }

  /** False if it is known never to be reached. */
  public boolean mayBeReached() {
    return !segments.isEmpty()
        || breakpoint.where() instanceof StopSite.Data
        || breakpoint.where() instanceof StopSite.Instruction;
  }

  /**
   * Those after a time and before a limit, or else those before the time and after the limit, the
   * nearest first. The stream is lazy.
   */
  public Stream<Hit> between(long time, long limit) {
    return reached(time, limit).flatMap(this::tested);
  }

  /**
   * What is wrong with the condition, if it is in error at each of the first few places that the
   * run reaches. One is not enough, since a line or a write can be in several functions.
   */
  public Optional<String> mistake() {
    String condition = breakpoint.condition();
    if (condition == null) {
      return Optional.empty();
    }
    String first = null;
    Iterator<Hit> hits = reached(0, recording.endTime()).limit(HITS_TRIED).iterator();
    while (hits.hasNext()) {
      try {
        var _ = holds(condition, hits.next());
        return Optional.empty();
      } catch (IllegalArgumentException e) {
        first = first == null ? e.getMessage() : first;
      }
    }
    return Optional.ofNullable(first);
  }

  private Stream<Hit> reached(long time, long limit) {
    boolean backward = limit < time;
    Stream<Hit> reached =
        switch (breakpoint.where()) {
          case StopSite.Data data ->
              new DataHits(recording, data)
                  .between(time, limit)
                  .map(
                      access ->
                          new Hit(
                              backward ? access.time() : access.time() + 1,
                              access.tick().thread(),
                              null));
          case StopSite.Instruction(long pc) ->
              Stream.iterate(
                      execution(pc, time, backward),
                      Objects::nonNull,
                      last -> execution(pc, last.time(), backward))
                  .map(tick -> new Hit(tick.time(), tick.thread(), null));
          case StopSite.Line _, StopSite.Function _ ->
              segmentsBetween(time, limit)
                  .boxed()
                  .flatMap(segment -> (backward ? in(segment).reversed() : in(segment)).stream());
        };
    return reached
        .takeWhile(hit -> backward ? hit.time > limit : hit.time < limit)
        .filter(hit -> backward ? hit.time < time : hit.time > time);
  }

  private IntStream segmentsBetween(long time, long limit) {
    // A call can start in one segment, and its body in the next.
    int first = Math.max(0, recording.trace().segmentAt(Math.min(time, limit)) - 1);
    int last = recording.trace().segmentAt(Math.max(time, limit));
    return IntStream.rangeClosed(first, last)
        .map(number -> limit < time ? first + last - number : number)
        .filter(segments::get);
  }

  private List<Hit> in(int segment) {
    Cancellation.check();
    if (lines != null) {
      return lines.in(segment, _ -> true).stream()
          .map(hit -> new Hit(hit.time(), hit.thread(), null))
          .distinct()
          .toList();
    }
    String name = ((StopSite.Function) breakpoint.where()).name();
    Map<Callee, Boolean> named = new HashMap<>();
    Map<Callee, Long> prologues = new HashMap<>();
    return calls
        .enteredIn(
            segment, call -> named.computeIfAbsent(call.callee(), callee -> isNamed(callee, name)))
        .stream()
        .map(Calls.Entered::call)
        .map(
            call -> {
              long body =
                  call.time()
                      + prologues.computeIfAbsent(
                          call.callee(),
                          _ -> stepper.bodyOf(call.thread().tid(), call.time()) - call.time());
              return new Hit(
                  recording.threadAt(body).equals(call.thread())
                      ? body
                      : stepper.bodyOf(call.thread().tid(), call.time()),
                  call.thread(),
                  null);
            })
        .toList();
  }

  private @Nullable Tick execution(long pc, long time, boolean backward) {
    Cancellation.check();
    return backward
        ? recording.executions().last(Scope.ANY, time, pc)
        : recording.executions().next(Scope.ANY, time + 1, pc);
  }

  private Stream<Hit> tested(Hit hit) {
    Cancellation.check();
    String condition = breakpoint.condition();
    try {
      Boolean holds = condition == null ? Boolean.TRUE : holds(condition, hit);
      return holds == null
          ? Stream.of(new Hit(hit.time, hit.thread, "its value cannot be had here"))
          : holds ? Stream.of(hit) : Stream.empty();
    } catch (IllegalArgumentException e) {
      return Stream.of(new Hit(hit.time, hit.thread, e.getMessage()));
    }
  }

  private @Nullable Boolean holds(String condition, Hit hit) {
    return expressions.holds(condition, new Expressions.Context(hit.thread, hit.time, 0));
  }

  private static boolean isNamed(Callee callee, String name) {
    String called = callee.name();
    return called != null
        && called.contains(name.substring(name.lastIndexOf(':') + 1))
        && (called.equals(name) || ("::" + ShortNames.of(called)).endsWith("::" + name));
  }
}
