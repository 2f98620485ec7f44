package dev.copal.program.origin;

import dev.copal.base.Lazy;
import dev.copal.index.Recording;
import dev.copal.index.lookup.Tick;
import dev.copal.index.tables.BlockRuns;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.Trace;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the last tick that may have written a register. It reads which blocks ran, but no values.
 */
final class RegisterWriters {
  /** Most writers are near, and these segments are at hand. */
  private static final int SEGMENTS_READ_ANYWAY = 1;

  private final Supplier<Set<Integer>> eventful;
  private final Supplier<Boolean> handlesSignals;
  private final Recording recording;
  private final InstructionCache instructions;

  RegisterWriters(Recording recording, InstructionCache instructions) {
    this.recording = recording;
    this.instructions = instructions;
    eventful = new Lazy<>(this::findEventful);
    handlesSignals =
        new Lazy<>(
            () ->
                recording.trace().startsLate()
                    || recording.trace().history().stream()
                        .anyMatch(timed -> timed.change() instanceof Change.Signal));
  }

  /**
   * The last tick before a time that may have written a thread's register, or null if the search
   * reaches the start of the trace or the work limit. Every tick of a thread writes {@link
   * Place#RIP}.
   */
  @Nullable Tick before(int tid, Register register, long time, WorkLimit workLimit) {
    Trace trace = recording.trace();
    int last = trace.segmentAt(time - 1);
    for (int number = last; number >= 0; number--) {
      SegmentInfo info = trace.segments().get(number);
      if (info.threads().stream().anyMatch(thread -> thread.tid() == tid)
          && (number >= last - SEGMENTS_READ_ANYWAY || mayWrite(number, tid, register))) {
        if (!workLimit.takeSegment(number)) {
          return null;
        }
        int limit = (int) (Math.min(time, info.endTime()) - info.startTime());
        int tick = search(recording.segment(number).timeline(), tid, register, limit);
        if (tick >= 0) {
          return recording.tickAt(info.startTime() + tick);
        }
      }
    }
    return null;
  }

  /** Asks the index and the journal, which costs far less than reading the segment. */
  private boolean mayWrite(int segment, int tid, Register register) {
    if (register.equals(Place.RIP) || eventful.get().contains(segment)) {
      return true;
    }
    long bit = InstructionCache.bitOf(register.slot());
    for (BlockRuns runs : recording.index().blockRuns(segment)) {
      for (int id : runs.ids()) {
        Block block = recording.trace().blocks().get(id);
        if (instructions.lastWriter(block, block.instructionCount(), bit) >= 0) {
          return true;
        }
      }
    }
    boolean setByCalls =
        register.slot() == Register.RAX
            || register.slot() == Register.FS_BASE
            || register.slot() == Register.GS_BASE;
    // The return from a handler is the only other call that writes registers.
    return (setByCalls || handlesSignals.get())
        && recording.trace().syscalls(segment).stream().anyMatch(t -> t.thread().tid() == tid);
  }

  /** The segments in which the kernel sets all of a thread's registers other than in a call. */
  private Set<Integer> findEventful() {
    Trace trace = recording.trace();
    return trace.history().stream()
        .filter(
            timed ->
                timed.change() instanceof Change.Signal
                    || timed.change() instanceof Change.ThreadStart
                    || timed.change() instanceof Change.Exec)
        // A fault's leftovers come a step before its signal.
        .flatMap(
            timed -> Stream.of(trace.segmentAt(timed.time() - 1), trace.segmentAt(timed.time())))
        .collect(Collectors.toSet());
  }

  private int search(Timeline line, int tid, Register register, int limit) {
    int endRun = line.firstRunFrom(limit);
    for (int event = lastEventBefore(line, limit); event >= 0; event--) {
      if (line.eventThread(event).tid() == tid) {
        int tick = searchRuns(line, line.eventRun(event), endRun, register, limit);
        if (tick >= 0) {
          return tick;
        }
        if (line.event(event) instanceof Event.KernelStep step && writes(step, register)) {
          return line.eventTick(event);
        }
      }
      endRun = line.eventRun(event);
    }
    return -1;
  }

  private int searchRuns(Timeline line, int firstRun, int endRun, Register register, int limit) {
    boolean any = register.equals(Place.RIP);
    long bit = any ? 0 : InstructionCache.bitOf(register.slot());
    for (int run = endRun - 1; run >= firstRun; run--) {
      Block block = line.block(line.blockNumberOf(run));
      int count = Math.min(block.ticks(), limit - line.tickOf(run));
      int found = any ? count - 1 : instructions.lastWriter(block, count, bit);
      if (found >= 0) {
        return line.tickOf(run) + found;
      }
    }
    return -1;
  }

  private static boolean writes(Event.KernelStep step, Register register) {
    for (Change change : step.changes()) {
      if (change instanceof Change.RegistersSet
          || (change instanceof Change.RegisterWrite write && write.slot() == register.slot())) {
        return true;
      }
    }
    return false;
  }

  private static int lastEventBefore(Timeline line, int limit) {
    int low = -1;
    int high = line.eventCount() - 1;
    while (low < high) {
      int middle = (low + high + 1) >>> 1;
      if (line.eventTick(middle) < limit) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }
}
