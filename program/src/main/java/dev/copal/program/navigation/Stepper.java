package dev.copal.program.navigation;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.Tick;
import dev.copal.program.calls.CallSpans;
import dev.copal.program.calls.Calls;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.names.CodeKind;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.trace.store.Trace;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.IntPredicate;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds where a debugger's step or run lands, forward or backward. It keeps no position of its own.
 * gdb works out its steps by line from {@link #withinRange} and {@link #stopsUpTo}; other front
 * ends ask for a whole {@link #step}.
 */
public final class Stepper {
  /** How far a step goes. */
  public enum Stride {
    INSTRUCTION,
    /** To the start of another line, past any calls. */
    OVER,
    /**
     * Likewise, but into calls of code that has source. From the program's own, only into its own.
     */
    INTO,
    /** To just after the frame's call, or just before it. */
    OUT
  }

  private static final int LONGEST_PROLOGUE = 200;

  private final Recording recording;
  private final Schedule schedule;
  private final Symbols symbols;
  private final Calls calls;
  private final CallSpans spans;

  public Stepper(
      Recording recording, Schedule schedule, Symbols symbols, Calls calls, CallSpans spans) {
    this.recording = recording;
    this.schedule = schedule;
    this.symbols = symbols;
    this.calls = calls;
    this.spans = spans;
  }

  /**
   * The stops at the nearest time that has any, up to and including a limit.
   *
   * @param threads those whose doings count
   */
  public List<Stop> stopsUpTo(
      long limit,
      Position from,
      boolean backward,
      IntPredicate threads,
      StopConditions conditions) {
    return new StopSearch(recording, schedule, conditions, from, backward, threads).upTo(limit);
  }

  /**
   * Where the thread in focus next pauses outside a range of addresses, or null if its program has
   * no more of it. It may pause inside at a signal or a segment's end, which bounds the work of one
   * call.
   */
  public @Nullable Position withinRange(Position from, LongPredicate range) {
    IntPredicate stepping = tid -> tid == from.tid();
    Trace trace = recording.trace();
    Position goal = from;
    do {
      Tick tick = schedule.tickOf(from.image(), stepping, goal.time(), false);
      if (tick == null) {
        return null;
      }
      // A signal that a waiting thread gets first is a step by itself.
      boolean signalFirst =
          tick.time() > from.time() && schedule.signals().containsKey(tick.time());
      goal =
          schedule.pause(
              from.image(),
              stepping,
              signalFirst ? tick.time() : schedule.lastWithin(tick.time(), range) + 1,
              false);
    } while (goal != null
        && schedule.signalAt(goal) == null
        && range.test(schedule.tick(goal.time()).pc())
        && trace.segmentAt(goal.time()) == trace.segmentAt(from.time()));
    return goal;
  }

  /**
   * The time at which a step of a thread lands. Empty if the thread has no such place, or if the
   * trace does not have the start of the frame that is to be left.
   *
   * @param depth the frame that steps, with 0 for the innermost
   */
  public OptionalLong step(Stride stride, int tid, long time, int depth, boolean backward) {
    ThreadLife thread = recording.processes().thread(tid, time);
    if (thread == null) {
      return OptionalLong.empty();
    } else if (stride == Stride.INSTRUCTION) {
      return pause(thread, backward ? time : time + 1, backward);
    }
    List<StackFrame> stack = calls.stackAt(tid, time);
    if (depth < 0
        || depth >= stack.size()
        || (stride == Stride.OUT && stack.get(depth).callTime().isEmpty())) {
      return OptionalLong.empty();
    }
    Move move = new Move(thread, time, backward);
    OptionalLong found =
        stride == Stride.OUT
            ? move.outOf(stack.get(depth))
            : move.byLine(stack, stack.get(depth), stride == Stride.INTO);
    if (found.isPresent() || backward) {
      return found;
    }
    // An instruction that faults never runs, so the walk has not met it.
    return pause(thread, Recording.NEVER, true).stream()
        .filter(last -> last > time && schedule.signals().containsKey(last))
        .findAny();
  }

  /**
   * Where a thread is, as a step by line sees it: optimised code can start a statement with an
   * instruction of another line.
   */
  public SourcePlace statementAt(int tid, long time, SourcePlace otherwise) {
    Tick tick = recording.tickAt(time);
    return tick == null || tick.block() == null || tick.thread().tid() != tid
        ? otherwise
        : new StepPoints(recording, symbols)
            .of(tick.block(), tick.instruction())
            .frames()
            .getFirst();
  }

  /** The end of the prologue of a call, given the time of its first instruction. */
  public long bodyOf(int tid, long callTime) {
    ThreadLife thread = recording.processes().thread(tid, callTime);
    var points = new StepPoints(recording, symbols);
    InstructionWalk walk =
        thread == null
            ? null
            : new InstructionWalk(
                recording, schedule, symbols, spans, thread, callTime, false, _ -> false);
    for (int done = 0; walk != null && done < LONGEST_PROLOGUE && walk.advance(); done++) {
      if (points.of(walk.block(), walk.instruction()).bodyOffset() == 0) {
        return walk.time();
      }
    }
    return callTime;
  }

  /**
   * How many inlined frames at the top of a stack lie inside the frame that has just been stepped
   * over.
   */
  public static int inlinedWithin(
      StackFrame stepped, List<StackFrame> before, List<StackFrame> after) {
    return !after.isEmpty() && after.getFirst().callTime().equals(stepped.callTime())
        ? Math.max(0, after.size() - (before.size() - before.indexOf(stepped)))
        : 0;
  }

  private OptionalLong pause(ThreadLife thread, long time, boolean backward) {
    Tick tick = schedule.tickOf(thread, time, backward);
    while (tick != null && !schedule.pausesBefore(tick)) {
      tick = schedule.tickOf(thread, backward ? tick.time() : tick.time() + 1, backward);
    }
    return tick == null ? OptionalLong.empty() : OptionalLong.of(tick.time());
  }

  /** One step in the source's terms. */
  private final class Move {
    private final ThreadLife thread;
    private final long time;
    private final boolean backward;

    Move(ThreadLife thread, long time, boolean backward) {
      this.thread = thread;
      this.time = time;
      this.backward = backward;
    }

    OptionalLong outOf(StackFrame frame) {
      InstructionWalk walk = walk(beyond(frame.callTime().getAsLong()), _ -> backward);
      boolean byLines = backward && frame.place().line() != 0;
      return (byLines ? toLine(walk) : pastStubs(walk))
          ? OptionalLong.of(walk.time())
          : OptionalLong.empty();
    }

    OptionalLong byLine(List<StackFrame> stack, StackFrame frame, boolean into) {
      SourcePlace here = frame.place();
      OptionalLong callee =
          stack.stream()
              .flatMapToLong(each -> each.callTime().stream())
              .filter(call -> call > frame.callTime().orElse(0))
              .min();
      long start = callee.isPresent() ? beyond(callee.getAsLong()) : backward ? time - 1 : time + 1;
      boolean own = here.hasOwnSource();
      InstructionWalk walk =
          walk(
              start,
              entered ->
                  !into
                      || (here.line() != 0
                          && (own ? !entered.hasOwnSource() : entered.line() == 0)));
      if (here.line() == 0) {
        return pastStubs(walk) ? OptionalLong.of(walk.time()) : OptionalLong.empty();
      }
      int outer =
          (int)
              stack.stream()
                  .filter(
                      each ->
                          Objects.equals(each.activation(), frame.activation())
                              && each.inlineDepth() > frame.inlineDepth())
                  .count();
      var lines =
          new LineSteps(
              new StepPoints(recording, symbols), into ? LineSteps.ANY_DEPTH : outer, own);
      return backward
          ? lines.backward(walk)
          : lines.forward(walk, here, callee.isPresent() ? null : recording.tickAt(time));
    }

    /** The tick just after a call, or just before it. */
    private long beyond(long call) {
      return backward ? call - 1 : spans.lastTime(call, thread.pid(), time).orElse(call) + 1;
    }

    private InstructionWalk walk(long start, Predicate<SourcePlace> skipsCall) {
      return new InstructionWalk(
          recording, schedule, symbols, spans, thread, start, backward, skipsCall);
    }
  }

  /** Moves to the next instruction that has a line, or is too far from one to be in a stub. */
  private static boolean toLine(InstructionWalk walk) {
    for (int withoutLine = 0; walk.advance(); withoutLine++) {
      if (walk.place().line() != 0 || withoutLine == LineSteps.LONGEST_STUB) {
        return true;
      }
    }
    return false;
  }

  private static boolean pastStubs(InstructionWalk walk) {
    while (walk.advance()) {
      if (walk.place().kind() != CodeKind.STUB) {
        return true;
      }
    }
    return false;
  }
}
