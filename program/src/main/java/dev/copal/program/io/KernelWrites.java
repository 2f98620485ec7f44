package dev.copal.program.io;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.LightSegment;
import dev.copal.trace.store.Trace;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What a light recording knows of memory without running again: the bytes that the kernel has just
 * written, such as the ends of a pipe. All others read as zeros. For one thread.
 */
final class KernelWrites implements MemoryReader {
  private final Trace trace;
  private final Map<Long, List<Change>> steps = new HashMap<>();
  private int segment = -1;

  KernelWrites(Trace trace) {
    this.trace = trace;
  }

  @Override
  public byte[] read(int space, long address, int size, long time) {
    for (Change change : stepAt(time - 1)) {
      if (change instanceof Change.MemoryWrite write && write.address() == address) {
        return Arrays.copyOf(write.bytes(), size);
      }
    }
    return new byte[size];
  }

  private List<Change> stepAt(long time) {
    if (trace.segmentAt(time) != segment) {
      segment = trace.segmentAt(time);
      steps.clear();
      readSteps(trace.segments().get(segment).startTime());
    }
    return steps.getOrDefault(time, List.of());
  }

  private void readSteps(long startTime) {
    LightSegment light = trace.lightSegment(segment);
    if (light == null) {
      Timeline line = trace.fullSegment(segment).timeline();
      for (int i = 0; i < line.eventCount(); i++) {
        if (line.event(i) instanceof Event.KernelStep step) {
          steps.put(startTime + line.eventTick(i), step.changes());
        }
      }
      return;
    }
    long time = startTime;
    for (Timeline.Placed placed : light.events()) {
      if (placed.event() instanceof Event.KernelStep step) {
        steps.put(time++, step.changes());
      } else if (placed.event() instanceof Event.Ran(long instructions)) {
        time += instructions;
      }
    }
  }
}
