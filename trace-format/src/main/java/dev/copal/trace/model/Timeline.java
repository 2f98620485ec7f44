package dev.copal.trace.model;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * What ran in a segment, in order: runs of blocks, and events between them. Ticks count from the
 * segment's start. This is all that {@code executions} needs; values come from a {@code Replay}.
 */
public final class Timeline {
  public static final int MOST_TICKS = 1 << 26;
  public static final int MOST_BLOCKS = 1 << 21;

  /** An event, and how much comes before it: runs here, or words in a {@link RawSegment}. */
  public record Placed(int position, Event event) {}

  /** Runs of one thread with no event between them, up to but without {@code endRun}. */
  public record Stretch(GuestThread thread, int firstRun, int endRun) {}

  public final Block[] blocks;
  public final int[] runs;
  public final int[] runTicks;
  public final List<Placed> events;
  private final int runCount;
  private final int[] eventTicks;
  private final GuestThread[] eventThreads;
  private final List<Stretch> stretches = new ArrayList<>();
  private final int instructions;

  /** {@code runs} has the number of each run's block. */
  public Timeline(Block[] blocks, int[] runs, List<Placed> events) {
    GuestThread thread = requireFirstSwitch(events);
    this.blocks = blocks;
    this.runs = runs;
    runCount = runs.length;
    runTicks = new int[runCount + 1];
    this.events = events;
    eventTicks = new int[events.size()];
    eventThreads = new GuestThread[events.size()];
    int[] blockTicks = new int[blocks.length];
    for (int i = 0; i < blocks.length; i++) {
      blockTicks[i] = blocks[i].ticks();
    }

    long tick = 0;
    int kernelTicks = 0;
    for (int i = 0; i < events.size(); i++) {
      Event event = events.get(i).event();
      if (event instanceof Event.Switch(GuestThread next)) {
        thread = next;
      }
      eventTicks[i] = (int) tick;
      eventThreads[i] = thread;
      if (event instanceof Event.KernelStep) {
        tick++;
        kernelTicks++;
      }
      int firstRun = events.get(i).position();
      int endRun = i + 1 < events.size() ? events.get(i + 1).position() : runCount;
      if (endRun > runCount) {
        throw new IllegalArgumentException("an event lies beyond the segment's end");
      }
      if (firstRun < endRun) {
        stretches.add(new Stretch(thread, firstRun, endRun));
        tick = assignTicks(blockTicks, firstRun, endRun, tick);
      }
    }
    requireSize(tick, blocks.length);
    runTicks[runCount] = (int) tick;
    instructions = (int) tick - kernelTicks;
  }

  /** The thread that a segment's events start by naming, as they must. */
  public static GuestThread requireFirstSwitch(List<Placed> events) {
    if (events.isEmpty()
        || events.getFirst().position() != 0
        || !(events.getFirst().event() instanceof Event.Switch(GuestThread first))) {
      throw new IllegalArgumentException("a segment must start by naming its thread");
    }
    return first;
  }

  /** Refuses a segment that could not be replayed. */
  public static void requireSize(long ticks, int blocks) {
    if (ticks >= MOST_TICKS || blocks > MOST_BLOCKS) {
      throw new IllegalArgumentException("a segment is too large");
    }
  }

  private long assignTicks(int[] blockTicks, int firstRun, int endRun, long tick) {
    for (int run = firstRun; run < endRun; run++) {
      runTicks[run] = (int) tick;
      tick += blockTicks[runs[run]];
    }
    return tick;
  }

  public int ticks() {
    return runTicks[runCount];
  }

  public int instructions() {
    return instructions;
  }

  /** How many different blocks ran. They are numbered from 0 within the segment. */
  public int blockCount() {
    return blocks.length;
  }

  public Block block(int number) {
    return blocks[number];
  }

  public int runCount() {
    return runCount;
  }

  /** The number, within the segment, of the block that a run ran. */
  public int blockNumberOf(int run) {
    return runs[run];
  }

  /** The tick of a run's first instruction. */
  public int tickOf(int run) {
    return runTicks[run];
  }

  /** The first run that starts at or after a tick, or {@link #runCount}. */
  public int firstRunFrom(int tick) {
    int low = 0;
    int high = runCount;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (runTicks[middle] < tick) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  public List<Stretch> stretches() {
    return stretches;
  }

  public int eventCount() {
    return events.size();
  }

  /** Of a kernel step's changes, only the {@link Change.Effect}s are sure to be here. */
  public Event event(int index) {
    return events.get(index).event();
  }

  /** The tick that an event takes, or comes just before. */
  public int eventTick(int index) {
    return eventTicks[index];
  }

  /** The last event that takes a tick or comes before it. Its thread is the one that runs then. */
  public int eventAt(int tick) {
    int low = 0;
    int high = eventCount() - 1;
    while (low < high) {
      int middle = (low + high + 1) >>> 1;
      if (eventTicks[middle] <= tick) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }

  /** The tick of the event that follows one, or else the segment's end. */
  public int tickAfter(int event) {
    return event + 1 < eventCount() ? eventTicks[event + 1] : ticks();
  }

  /** The first run after the event that follows one, or else {@link #runCount}. */
  public int runAfter(int event) {
    return event + 1 < eventCount() ? eventRun(event + 1) : runCount;
  }

  /** How many runs come before an event. */
  public int eventRun(int index) {
    return events.get(index).position();
  }

  public GuestThread eventThread(int index) {
    return eventThreads[index];
  }

  /** The threads that appear, in the order in which they first do. */
  public List<GuestThread> threads() {
    return Arrays.stream(eventThreads).distinct().toList();
  }
}
