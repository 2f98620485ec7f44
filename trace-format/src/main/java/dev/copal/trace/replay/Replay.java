package dev.copal.trace.replay;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.Segment;
import java.util.Objects;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Goes through a segment from its start, giving its effects and the registers on the way. Each
 * {@link #advance} passes either one event or a batch of one thread's instructions.
 *
 * <pre>
 * replay.start(trace.segment(n), Replay.Detail.MEMORY);
 * while (replay.advance()) {
 *   if (replay.event() == null) use(replay.thread(), replay.accesses());
 * }
 * </pre>
 *
 * A replay owns a few megabytes of buffers, so reuse it. It is for one thread at a time.
 */
public final class Replay {
  /** How much a replay works out. */
  public enum Detail {
    /** As {@link #MEMORY}, but reads may be missing from the accesses. */
    WRITES,
    /** Memory accesses, and all registers but for the six arithmetic flags. About twice as fast. */
    MEMORY,
    /** Those flags and {@link #registerWrites} too. */
    REGISTERS
  }

  public final Machine machine;
  private final IntConsumer runner;
  private final ThreadRegisters threads;
  private @Nullable Timeline timeline;

  private @Nullable Event event;
  private int nextEvent;
  private int tick;
  private int firstRun;

  public Replay() {
    machine = new Machine(0);
    runner = machine::execute;
    threads = new ThreadRegisters(machine.slots);
  }

  /**
   * A replay whose instructions a tool runs, and which can therefore stop only between runs.
   *
   * @param runner does what {@link Machine#execute} does
   */
  public Replay(Machine machine, IntConsumer runner) {
    this.machine = machine;
    this.runner = runner;
    threads = new ThreadRegisters(machine.slots);
  }

  public void start(Segment segment, Detail detail) {
    // If it turns out to be damaged, there must be nothing to advance through.
    timeline = null;
    machine.withReads = detail != Detail.WRITES;
    segment.load(machine, detail == Detail.REGISTERS);
    timeline = segment.timeline();
    threads.clear();
    event = null;
    nextEvent = 0;
    tick = 0;
  }

  /** Moves on, unless the segment is over. */
  public boolean advance() {
    return advance(Integer.MAX_VALUE);
  }

  /**
   * Moves on, but never into the given tick. Once this returns false, the thread and the registers
   * are those just before that tick; a later call can go on from there.
   */
  public boolean advance(int endTick) {
    Timeline line = timeline();
    machine.accesses.clear();
    machine.registerWrites.clear();
    event = null;
    firstRun = machine.run;
    int eventRun = nextEvent < line.eventCount() ? line.eventRun(nextEvent) : line.runCount();
    if (machine.run < eventRun) {
      return tick < endTick && runInstructions(line, eventRun, endTick);
    }
    if (nextEvent == line.eventCount()) {
      return false;
    }
    Event next = line.event(nextEvent);
    if (next instanceof Event.KernelStep ? tick >= endTick : tick > endTick) {
      return false;
    }
    nextEvent++;
    event = next;
    threads.apply(next, machine.shadow);
    tick += next instanceof Event.KernelStep ? 1 : 0;
    return true;
  }

  /** Moves to just before a tick, passing over the effects on the way. */
  public void skipTo(int endTick) {
    while (advance(endTick)) {
      // Only the registers matter.
    }
  }

  /**
   * Moves to the last of some marks, noting each and passing over the effects. No event may lie
   * before that one, but one may come just after it.
   */
  public void pass(Marks marks) {
    Timeline line = timeline();
    Objects.checkIndex(marks.run(marks.count() - 1), line.runCount() + 1);
    firstRun = machine.run;
    machine.pass(marks);
    machine.accesses.clear();
    machine.registerWrites.clear();
    event = null;
    if (machine.run > firstRun) {
      tick = endOf(line, machine.run - 1);
    }
  }

  public Timeline timeline() {
    if (timeline == null) {
      throw new IllegalStateException("the replay has not started");
    }
    return timeline;
  }

  /** The next tick, counted from the start of the segment. A kernel step took the one before. */
  public int tick() {
    return tick;
  }

  public GuestThread thread() {
    return threads.thread();
  }

  /** The event just passed, or null if that was instructions. */
  public @Nullable Event event() {
    return event;
  }

  /** The first of the runs just passed, in whole or in part. */
  public int firstRun() {
    return firstRun;
  }

  /** The first run that is not finished yet. */
  public int nextRun() {
    return machine.run;
  }

  /** What the instructions just passed read and wrote. The kernel's writes are in its events. */
  public Effects accesses() {
    return machine.accesses;
  }

  public Effects registerWrites() {
    return machine.registerWrites;
  }

  /** One slot of the running thread's registers: see {@link Register}. */
  public long register(int slot) {
    return machine.slots[slot];
  }

  /** A copy of a thread's registers, or null if this segment has not given them so far. */
  public long @Nullable [] registers(int tid) {
    return threads.of(tid);
  }

  /**
   * After a checkpoint or a {@link Change.RegistersSet}: what history said of the registers just
   * before, or null if this segment had not given them.
   */
  public long @Nullable [] registersBeforeEvent() {
    return threads.beforeEvent();
  }

  private boolean runInstructions(Timeline line, int eventRun, int endTick) {
    int endRun = endTick < line.tickOf(eventRun) ? line.firstRunFrom(endTick) : eventRun;
    endRun = Math.min(endRun, eventRun);
    if (endOf(line, endRun - 1) > endTick) {
      endRun--;
    }
    if (machine.run < endRun) {
      runner.accept(endRun);
      tick = endOf(line, machine.run - 1);
    } else {
      machine.executeUpTo(endTick - line.tickOf(machine.run));
      tick = endTick;
    }
    return true;
  }

  private static int endOf(Timeline line, int run) {
    return line.tickOf(run) + line.block(line.blockNumberOf(run)).ticks();
  }
}
