package dev.copal.program.calls;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.replay.Marks;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.replay.ReplayPool;
import dev.copal.trace.store.Segment;
import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;

/**
 * All that a segment does to frames, worked out without any other segment. Control leaves a block
 * in one move and arrives in another, since a signal, another thread or the segment's end can come
 * between the two. A move is four words:
 *
 * <pre>
 * | tick:32 | block or event:30 | kind:2 |   rsp   rax, or where its arguments are   return target
 * </pre>
 */
final class ControlFlow {
  static final int ARGUMENTS = 6;

  private static final int[] ARGUMENT_REGISTERS = {
    Register.RDI, Register.RSI, Register.RDX, Register.RCX, Register.R8, Register.R9
  };
  private static final int WORDS = 4;
  private static final int KIND_BITS = 2;
  private static final int SWITCH = 0;
  private static final int KERNEL_STEP = 1;
  private static final int DEPARTURE = 2;
  private static final int ARRIVAL = 3;
  private static final int NO_ARGUMENTS = -1;

  /** Growing these anew for each segment would take more time than filling them. */
  private static final Queue<long[]> SPARE_WORDS = new ArrayBlockingQueue<>(8);

  private final Timeline line;
  private final long startTime;
  private final BlockRole[] roles;

  // Most blocks are neither, which these tell without a look at the roles.
  private final boolean[] mayLeadAway;
  private final boolean[] mayBeLedTo;

  private final boolean withArguments;
  private final Marks marks = new Marks();
  private long[] words;
  private int used;
  private long[] arguments = new long[1 << 8];
  private int argumentsUsed;

  /** Those from {@code endTick} on may be missing, or wrong. */
  ControlFlow(Segment segment, BlockRoles known, boolean withArguments, int endTick) {
    this.withArguments = withArguments;
    line = segment.timeline();
    startTime = segment.info().startTime();
    roles = new BlockRole[line.blockCount()];
    Arrays.setAll(roles, number -> known.of(line.block(number)));
    mayLeadAway = new boolean[roles.length];
    mayBeLedTo = new boolean[roles.length];
    for (int number = 0; number < roles.length; number++) {
      mayLeadAway[number] = roles[number].mayLeadToABody();
      mayBeLedTo[number] = roles[number].kind() != BlockRole.Kind.BODY;
    }
    long[] spare = SPARE_WORDS.poll();
    words = spare != null ? spare : new long[1 << 12];
    Replay replay = ReplayPool.borrow();
    replay.start(segment, Replay.Detail.MEMORY);
    int lastRun = line.firstRunFrom(endTick);
    for (int event = 0; event < line.eventCount() && line.eventRun(event) <= lastRun; event++) {
      replay.advance();
      if (line.event(event) instanceof Event.Switch) {
        add(SWITCH, event, line.eventTick(event), 0, 0, 0);
      } else if (line.event(event) instanceof Event.KernelStep) {
        add(KERNEL_STEP, event, line.eventTick(event), replay.register(Register.RSP), 0, 0);
      }
      int endRun = line.runAfter(event);
      if (line.eventRun(event) < endRun) {
        readStretch(replay, line.eventRun(event), Math.min(endRun, lastRun + 1));
      }
    }
    ReplayPool.giveBack(replay);
  }

  /** When the segment's threads ran. */
  byte[] stretches() {
    return InstructionCounts.pack(line);
  }

  /** This uses the moves up. */
  void playTo(CallTracker tracker) {
    for (int at = 0; at < used; at += WORDS) {
      long time = startTime + (words[at] >>> Integer.SIZE);
      int subject = (int) words[at] >>> KIND_BITS;
      long sp = words[at + 1];
      switch ((int) words[at] & ((1 << KIND_BITS) - 1)) {
        case SWITCH -> tracker.switchTo(line.eventThread(subject));
        case KERNEL_STEP -> tracker.kernelStep(time, sp);
        case DEPARTURE -> tracker.depart(roles[subject], time, sp, words[at + 2], words[at + 3]);
        default -> tracker.arrive(roles[subject], time, sp, argumentsAt((int) words[at + 2]));
      }
    }
    used = 0;
    SPARE_WORDS.offer(words);
  }

  private long[] argumentsAt(int place) {
    return place == NO_ARGUMENTS
        ? Call.NO_ARGUMENTS
        : Arrays.copyOfRange(arguments, place, place + ARGUMENTS);
  }

  private void readStretch(Replay replay, int firstRun, int endRun) {
    marks.add(firstRun);
    int previous = line.blockNumberOf(firstRun);
    for (int run = firstRun + 1; run < endRun; run++) {
      int number = line.blockNumberOf(run);
      if ((mayLeadAway[previous] || mayBeLedTo[number])
          && roles[previous].leadsAway(roles[number])) {
        marks.add(run);
        if (marks.isFull()) {
          readMarks(replay, firstRun, endRun);
        }
      }
      previous = number;
    }
    marks.add(endRun);
    readMarks(replay, firstRun, endRun);
  }

  private void readMarks(Replay replay, int firstRun, int endRun) {
    replay.pass(marks);
    for (int mark = 0, count = marks.count(); mark < count; mark++) {
      int run = marks.run(mark);
      boolean returns = run > firstRun && depart(mark, run - 1);
      if (run < endRun) {
        arrive(mark, run, returns);
      }
    }
    marks.clear();
  }

  /** Handles control leaving a run of a block, and returns whether the block ends in a return. */
  private boolean depart(int mark, int run) {
    int number = line.blockNumberOf(run);
    Block block = line.block(number);
    boolean returns = block.exit() == Block.Exit.RETURN;
    add(
        DEPARTURE,
        number,
        line.tickOf(run) + Math.max(0, block.ticks() - 1),
        marks.register(mark, Register.RSP),
        marks.register(mark, Register.RAX),
        returns ? marks.lastValue(mark) : 0);
    return returns;
  }

  private void arrive(int mark, int run, boolean byReturn) {
    int number = line.blockNumberOf(run);
    int place = NO_ARGUMENTS;
    // Nearly every return goes on in a known function, and then opens nothing.
    if (withArguments && (!byReturn || roles[number].isEntry() || roles[number].function() == 0)) {
      if (arguments.length - argumentsUsed < ARGUMENTS) {
        arguments = Arrays.copyOf(arguments, 2 * arguments.length);
      }
      place = argumentsUsed;
      for (int register : ARGUMENT_REGISTERS) {
        arguments[argumentsUsed++] = marks.register(mark, register);
      }
    }
    add(ARRIVAL, number, line.tickOf(run), marks.register(mark, Register.RSP), place, 0);
  }

  private void add(int kind, int subject, int tick, long sp, long value, long target) {
    if (used == words.length) {
      words = Arrays.copyOf(words, 2 * used);
    }
    words[used] = (long) tick << Integer.SIZE | (long) subject << KIND_BITS | kind;
    words[used + 1] = sp;
    words[used + 2] = value;
    words[used + 3] = target;
    used += WORDS;
  }
}
