package dev.copal.program.navigation;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.Tick;
import dev.copal.program.calls.CallSpan;
import dev.copal.program.calls.CallSpans;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.Segment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Goes through the instructions that one thread ran, in either direction, and can pass over whole
 * calls. It reads which blocks ran, but no values.
 */
final class InstructionWalk {
  private final Recording recording;
  private final Schedule schedule;
  private final Symbols symbols;
  private final CallSpans spans;
  private final ThreadLife thread;
  private final boolean backward;
  private final int direction;
  private final Predicate<SourcePlace> skipsCall;

  /** The first time that is still to be looked at. */
  private long next;

  private long time;
  private @Nullable Segment segment;

  /** The runs of the thread around the current one that have no event between them. */
  private int firstRun;

  private int endRun;
  private int run;
  private long runStart;
  private List<SourcePlace> places = List.of();
  private @Nullable Block block;

  /** The thread's calls in this segment, by the tick at which the walk meets each. */
  private @Nullable Map<Long, CallSpan> callsByEdge;

  /** {@code skipsCall} is given the instruction of a call that the walk meets first. */
  InstructionWalk(
      Recording recording,
      Schedule schedule,
      Symbols symbols,
      CallSpans spans,
      ThreadLife thread,
      long start,
      boolean backward,
      Predicate<SourcePlace> skipsCall) {
    this.recording = recording;
    this.schedule = schedule;
    this.symbols = symbols;
    this.spans = spans;
    this.thread = thread;
    this.backward = backward;
    this.skipsCall = skipsCall;
    direction = backward ? -1 : 1;
    next = start;
  }

  /** Moves to the next instruction. False if the thread has no more. */
  boolean advance() {
    while (isInRun(next) || enterNeighbouringRun() || seek()) {
      time = next;
      boolean atEdge = time == (backward ? runStart + places.size() - 1 : runStart);
      CallSpan call = atEdge ? callsByEdge().get(time) : null;
      if (call == null || !skipsCall.test(place())) {
        next = time + direction;
        return true;
      }
      next = (backward ? call.time() : call.lastTime()) + direction;
    }
    return false;
  }

  long time() {
    return time;
  }

  SourcePlace place() {
    return places.get((int) (time - runStart));
  }

  Block block() {
    return Objects.requireNonNull(block);
  }

  /** Its place in the block. */
  int instruction() {
    return (int) (time - runStart);
  }

  private boolean isInRun(long when) {
    return when >= runStart && when < runStart + places.size();
  }

  /** The usual case, which needs no search. */
  private boolean enterNeighbouringRun() {
    if (run + direction >= firstRun && run + direction < endRun) {
      enter(run + direction);
    }
    return isInRun(next);
  }

  private boolean seek() {
    Tick tick = schedule.tickOf(thread, backward ? next + 1 : next, backward);
    while (tick != null && tick.byKernel()) {
      tick = schedule.tickOf(thread, backward ? tick.time() : tick.time() + 1, backward);
    }
    if (tick == null) {
      return false;
    }
    next = tick.time();
    int number = recording.trace().segmentAt(next);
    if (segment == null || segment.info().number() != number) {
      segment = recording.segment(number);
      callsByEdge = null;
    }
    Timeline line = segment.timeline();
    int offset = (int) (next - segment.info().startTime());
    int event = line.eventAt(offset);
    firstRun = line.eventRun(event);
    endRun = line.runAfter(event);
    enter(line.firstRunFrom(offset + 1) - 1);
    return true;
  }

  private void enter(int entered) {
    Segment current = Objects.requireNonNull(segment);
    Timeline line = current.timeline();
    block = line.block(line.blockNumberOf(entered));
    run = entered;
    runStart = current.info().startTime() + line.tickOf(run);
    places = block.ticks() == 0 ? List.of() : symbols.of(block);
  }

  /** Tail calls end together with their caller, and then the outermost counts. */
  private Map<Long, CallSpan> callsByEdge() {
    if (callsByEdge == null) {
      SegmentInfo info = Objects.requireNonNull(segment).info();
      Map<Long, CallSpan> found = new HashMap<>();
      Stream.concat(
              spans
                  .crossing()
                  .subMap(backward ? Long.MIN_VALUE : info.startTime(), info.endTime())
                  .values()
                  .stream(),
              spans.inside(info.number(), false).stream())
          .filter(
              call -> call.thread().tid() == thread.tid() && call.lastTime() >= info.startTime())
          .forEach(call -> found.putIfAbsent(backward ? call.lastTime() : call.time(), call));
      callsByEdge = found;
    }
    return callsByEdge;
  }
}
