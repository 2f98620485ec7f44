package dev.copal.program.calls;

import dev.copal.trace.model.GuestThread;
import dev.copal.trace.store.BlockTable;
import dev.copal.trace.store.TransferLog;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Takes a tracker through the transfers that the recorder noted, in place of a segment's {@link
 * ControlFlow}. It sees fewer calls, but ends with the same stacks.
 */
final class NotedFlow implements TransferLog.Listener {
  private final BlockTable blocks;
  private final BlockRoles roles;
  private final CallTracker tracker;
  private final long startTime;
  private final InstructionCounts.Packer stretches = new InstructionCounts.Packer();
  private int tid;
  private int firstTick;

  /** An arrival waits for the arguments that may follow it. */
  private @Nullable BlockRole arriving;

  private long arrivalTime;
  private long arrivalSp;

  NotedFlow(BlockTable blocks, BlockRoles roles, CallTracker tracker, long startTime) {
    this.blocks = blocks;
    this.roles = roles;
    this.tracker = tracker;
    this.startTime = startTime;
  }

  /** When the segment's threads ran. */
  byte[] stretches() {
    return stretches.toArray();
  }

  @Override
  public void switchTo(GuestThread thread, int tick) {
    tid = thread.tid();
    tracker.switchTo(thread);
  }

  @Override
  public void kernelStep(int tick, long sp) {
    tracker.kernelStep(startTime + tick, sp);
  }

  @Override
  public void transfer(int from, int to, int tick, long sp, long rax) {
    arrive(Call.NO_ARGUMENTS);
    BlockRole target = roles.of(to, blocks);
    if (from == TransferLog.NO_BLOCK) {
      firstTick = tick;
    } else {
      BlockRole source = roles.of(from, blocks);
      if (!source.leadsAway(target)) {
        return;
      }
      depart(source, tick, sp, rax, target.block().pc());
    }
    arriving = target;
    arrivalTime = startTime + tick;
    arrivalSp = sp;
  }

  @Override
  public void stop(int from, int tick, long sp, long rax, long target) {
    arrive(Call.NO_ARGUMENTS);
    depart(roles.of(from, blocks), tick, sp, rax, target);
    stretches.add(tid, firstTick, tick);
  }

  @Override
  public void watched(long[] arguments) {
    arrive(Arrays.copyOf(arguments, arguments.length));
  }

  private void depart(BlockRole from, int endTick, long sp, long rax, long target) {
    long time = startTime + endTick - Math.min(1, from.block().ticks());
    tracker.depart(from, time, sp, rax, target);
  }

  private void arrive(long[] arguments) {
    if (arriving != null) {
      tracker.arrive(arriving, arrivalTime, arrivalSp, arguments);
      arriving = null;
    }
  }
}
