package dev.copal.system.oracle;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.Timed;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.replay.Effects;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.store.Segment;
import dev.copal.trace.store.Trace;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** What a trace claims of one tick: its rows and nothing else, so no checkpoints. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
sealed interface Tick {
  long time();

  long pc();

  record Executed(long time, long pc, byte[] code, List<Access> accesses, List<Assigned> registers)
      implements Tick {}

  record Kernel(long time, long pc, List<Change> changes) implements Tick {}

  record Access(long address, byte[] bytes, boolean write) {
    Span span() {
      return new Span(address, bytes.length);
    }
  }

  record Assigned(int slot, byte[] bytes) {}

  /** Every tick of a small trace of one thread. The lists can be changed, to plant faults. */
  static List<Tick> allOf(Trace trace) {
    List<Tick> ticks = new ArrayList<>();
    for (int number = 0; number < trace.segments().size(); number++) {
      Segment segment = trace.segment(number);
      Tick[] ofSegment = withoutRows(segment);
      addRows(segment, ofSegment);
      ticks.addAll(Arrays.asList(ofSegment));
    }
    for (Timed timed : trace.history()) {
      if (ticks.get((int) timed.time()) instanceof Kernel step) {
        step.changes().add(timed.change());
      }
    }
    return ticks;
  }

  private static Tick[] withoutRows(Segment segment) {
    Timeline line = segment.timeline();
    long start = segment.info().startTime();
    Tick[] ticks = new Tick[line.ticks()];
    for (int run = 0; run < line.runCount(); run++) {
      Block block = line.block(line.blockNumberOf(run));
      for (int i = 0; i < block.ticks(); i++) {
        int tick = line.tickOf(run) + i;
        ticks[tick] =
            new Executed(
                start + tick, block.pcOf(i), block.codeOf(i), new ArrayList<>(), new ArrayList<>());
      }
    }
    for (int i = 0; i < line.eventCount(); i++) {
      if (line.event(i) instanceof Event.KernelStep(long pc, List<Change> changes)) {
        List<Change> effects = new ArrayList<>(changes);
        effects.removeIf(change -> !(change instanceof Change.Effect));
        ticks[line.eventTick(i)] = new Kernel(start + line.eventTick(i), pc, effects);
      }
    }
    return ticks;
  }

  private static void addRows(Segment segment, Tick[] ticks) {
    Replay replay = new Replay();
    replay.start(segment, Replay.Detail.REGISTERS);
    while (replay.advance()) {
      Effects memory = replay.accesses();
      for (int row = 0; row < memory.count(); row++) {
        instructionAt(ticks, memory.tick(row))
            .accesses()
            .add(new Access(memory.address(row), memory.bytes(row), memory.isWrite(row)));
      }
      Effects registers = replay.registerWrites();
      for (int row = 0; row < registers.count(); row++) {
        instructionAt(ticks, registers.tick(row))
            .registers()
            .add(new Assigned((int) registers.address(row), registers.bytes(row)));
      }
    }
  }

  private static Executed instructionAt(Tick[] ticks, int tick) {
    if (ticks[tick] instanceof Executed executed) {
      return executed;
    }
    throw new Disagreement("an instruction's row has the time of %s", ticks[tick]);
  }
}
