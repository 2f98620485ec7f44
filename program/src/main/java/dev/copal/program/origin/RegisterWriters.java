package dev.copal.program.origin;

import dev.copal.index.Recording;
import dev.copal.index.lookup.Tick;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.Trace;
import org.jspecify.annotations.Nullable;

/**
 * Finds the last tick that may have written a register. It reads which blocks ran, but no values.
 */
final class RegisterWriters {
  private final Recording recording;
  private final InstructionCache instructions;

  RegisterWriters(Recording recording, InstructionCache instructions) {
    this.recording = recording;
    this.instructions = instructions;
  }

  /**
   * The last tick before a time that may have written a thread's register, or null if the search
   * reaches the start of the trace or the work limit. Every tick of a thread writes {@link
   * Place#RIP}.
   */
  @Nullable Tick before(int tid, Register register, long time, WorkLimit workLimit) {
    Trace trace = recording.trace();
    for (int number = trace.segmentAt(time - 1); number >= 0; number--) {
      SegmentInfo info = trace.segments().get(number);
      if (info.threads().stream().anyMatch(thread -> thread.tid() == tid)) {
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
