package dev.copal.diagnosis.why;

import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Evidence;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.diagnosis.findings.Topic;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.Tick;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.program.heap.Allocation;
import dev.copal.program.origin.Input;
import dev.copal.program.origin.OriginStep;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A write between two heap blocks, and which of them it was meant for. */
final class Overrun {
  private static final int FARTHEST_UNDERRUN = 64;
  private static final int MOST_OPERATIONS = 32;
  private static final int MOST_COPIES = 64;

  final @Nullable Allocation below;
  private final Scene scene;
  private final BlockLives blocks;
  private final long gap;
  private final Tick writer;
  private final int space;

  /** {@code gap} is an address that is in no live block. */
  Overrun(Scene scene, long gap, Tick writer) {
    this.scene = scene;
    this.gap = gap;
    this.writer = writer;
    blocks = new BlockLives(scene);
    space = writer.thread().space();
    below = scene.addresses.liveBlockBelow(space, gap, writer.time());
  }

  /** Whether the write's pointer was made from the block below, rather than from a higher one. */
  boolean goesByBelow(Allocation higher) {
    return below != null && below.equals(pointedTo(below, higher));
  }

  /** {@code address} is the byte that mattered, in the gap or beyond it. */
  Misuse.@Nullable Found found(int step, long address) {
    Allocation above = above();
    if (below == null || above == null) {
      return below != null
          ? past(step, below, address)
          : above != null ? before(step, above) : null;
    }
    Allocation meant = touchedEnd(below) ? below : pointedTo(below, above);
    if (meant != null) {
      return meant.equals(below) ? past(step, below, address) : before(step, above);
    }
    return report(
        step,
        gap,
        below,
        above,
        List.of(
            blocks.making(below, Action.Which.LOWER), blocks.making(above, Action.Which.HIGHER)));
  }

  private Misuse.Found past(int step, Allocation block, long address) {
    return report(step, address, block, null, blocks.life(block, writer.time()));
  }

  private Misuse.Found before(int step, Allocation block) {
    return report(step, gap, null, block, blocks.life(block, writer.time()));
  }

  private Misuse.Found report(
      int step,
      long address,
      @Nullable Allocation lower,
      @Nullable Allocation higher,
      List<Moment> moments) {
    Action overruns = new Action.Overruns(scene.libraryCall(writer), lower, higher);
    return new Misuse.Found(
        step,
        scene.moment(writer, overruns),
        new Evidence(new Topic.Beside(address, lower, higher), moments));
  }

  private @Nullable Allocation above() {
    for (long at = (gap & -Long.BYTES) + Long.BYTES;
        at <= gap + FARTHEST_UNDERRUN;
        at += Long.BYTES) {
      Allocation block = scene.heap.at(space, at, writer.time());
      if (block != null && !block.isFreedAt(writer.time()) && block.address() > gap) {
        return block;
      }
    }
    return null;
  }

  /** Whether the same line also wrote the last byte of a block, as one that runs over it does. */
  private boolean touchedEnd(Allocation block) {
    Memory memory = scene.recording.memory();
    return Stream.of(
            memory.lastWrite(space, block.end() - 1, 1, writer.time() + 1),
            memory.nextWrite(space, block.end() - 1, 1, writer.time()))
        .anyMatch(
            write -> write != null && scene.ownPlace(write.tick()).equals(scene.ownPlace(writer)));
  }

  /**
   * Follows the write's pointer back through the arithmetic on it. The oldest block that it was in
   * counts, since a pointer that runs over one block comes to lie in the next.
   */
  private @Nullable Allocation pointedTo(Allocation lower, Allocation higher) {
    Misuse misuse = new Misuse(scene);
    Allocation oldest = null;
    Tick user = writer;
    for (int operations = 0; operations < MOST_OPERATIONS; operations++) {
      boolean ofAddress = operations == 0;
      Input pointer =
          scene.origins.inputsOf(user).stream()
              .filter(input -> input.value() >= lower.address() && input.value() <= higher.end())
              .filter(input -> input.forAddress() || !ofAddress)
              .min(Comparator.comparing(Input::forAddress))
              .orElse(null);
      if (pointer == null) {
        break;
      }
      oldest =
          pointer.value() < lower.end()
              ? lower
              : pointer.value() >= higher.address() ? higher : oldest;
      List<OriginStep> steps = scene.origins.of(pointer.place(), user.time(), MOST_COPIES);
      if (steps.isEmpty()
          || steps.getLast().kind() != OriginStep.Kind.COMPUTED
          || misuse.isAllocator(steps.getLast().tick())) {
        break;
      }
      user = steps.getLast().tick();
    }
    return oldest;
  }
}
