package dev.copal.diagnosis.why;

import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.diagnosis.findings.Topic;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.Tick;
import dev.copal.program.addresses.Pointee;
import dev.copal.program.heap.Allocation;
import java.util.List;
import java.util.OptionalLong;

/** Evidence about heap blocks: where each was allocated and freed. */
final class BlockLives {
  private final Scene scene;

  BlockLives(Scene scene) {
    this.scene = scene;
  }

  /** Adds what an address is, if it is anything. */
  void describe(Inquiry inquiry, long address, Tick tick) {
    int space = tick.thread().space();
    Allocation block = scene.addresses.blockAt(space, address, tick.time());
    Pointee pointee = scene.addresses.seenBy(tick, address);
    if (block == null && pointee instanceof Pointee.NearBlock near && near.isPast()) {
      block = scene.addresses.liveBlockBelow(space, address, tick.time());
    }
    if (!(pointee instanceof Pointee.Unmapped)) {
      inquiry.add(
          new Topic.PointsTo(address, pointee),
          block == null ? List.of() : life(block, tick.time()));
    }
  }

  /** Empty for a block that is older than the trace. */
  OptionalLong sizeOf(Allocation block) {
    return predatesTrace(block) ? OptionalLong.empty() : OptionalLong.of(block.size());
  }

  /** What happened to a block before a time. */
  List<Moment> life(Allocation block, long time) {
    Moment made = making(block, Action.Which.ONLY);
    return block.isFreedAt(time)
        ? List.of(freeing(block, Action.Plain.FREES), made)
        : List.of(made);
  }

  Moment making(Allocation block, Action.Which which) {
    return new Moment(
        block.time(),
        block.thread().pid(),
        block.caller(),
        new Action.Allocates(which, predatesTrace(block)));
  }

  Moment freeing(Allocation block, Action action) {
    return new Moment(
        block.freeTime(),
        scene.recording.threadAt(block.freeTime()).pid(),
        block.freeCaller(),
        action);
  }

  private boolean predatesTrace(Allocation block) {
    return block.time() < scene.recording.trace().startTime();
  }
}
