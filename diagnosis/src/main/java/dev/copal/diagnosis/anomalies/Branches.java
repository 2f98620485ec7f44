package dev.copal.diagnosis.anomalies;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.Segment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** Finds the first time that each conditional branch goes each way. Give it segments in order. */
final class Branches {
  /** Hears of a block's last instruction. */
  interface Listener {
    void went(Block block, boolean taken, long time);
  }

  private record Pending(Block block, long time) {}

  private static final int LONG_BRANCH_BYTES = 6;

  private final Listener listener;
  private final BitSet seen = new BitSet();

  /** By thread, the last block that it ran before it paused. */
  private final Map<GuestThread, Pending> paused = new HashMap<>();

  Branches(Listener listener) {
    this.listener = listener;
  }

  void scan(Segment segment) {
    Timeline line = segment.timeline();
    for (Timeline.Stretch stretch : line.stretches()) {
      Pending pending = paused.get(stretch.thread());
      Block previous = pending == null ? null : pending.block();
      long time = pending == null ? 0 : pending.time();
      for (int run = stretch.firstRun(); run < stretch.endRun(); run++) {
        Block block = line.block(line.blockNumberOf(run));
        if (previous != null && previous.exit() == Block.Exit.BRANCH) {
          note(previous, block.pc(), time);
        }
        previous = block;
        time = segment.info().startTime() + line.tickOf(run) + block.ticks() - 1;
      }
      paused.put(stretch.thread(), new Pending(Objects.requireNonNull(previous), time));
    }
  }

  /** What comes next may be neither way, but a signal handler. */
  private void note(Block block, long next, long time) {
    boolean taken = next != block.endPc();
    int bit = 2 * block.id() + (taken ? 1 : 0);
    if (!seen.get(bit) && (!taken || next == targetOf(block))) {
      seen.set(bit);
      listener.went(block, taken, time);
    }
  }

  private static long targetOf(Block block) {
    byte[] code = block.codeOf(block.instructionCount() - 1);
    ByteBuffer bytes = ByteBuffer.wrap(code).order(ByteOrder.LITTLE_ENDIAN);
    return block.endPc()
        + (code.length >= LONG_BRANCH_BYTES
            ? bytes.getInt(code.length - Integer.BYTES)
            : code[code.length - 1]);
  }
}
