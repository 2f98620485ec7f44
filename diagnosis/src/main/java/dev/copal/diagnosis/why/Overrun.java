package dev.copal.diagnosis.why;

import dev.copal.diagnosis.why.Explanation.Moment;
import dev.copal.diagnosis.why.Explanation.Section;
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
  private final Addresses addresses;
  private final long gap;
  private final Tick writer;
  private final int space;

  /** {@code gap} is an address that is in no live block. */
  Overrun(Scene scene, long gap, Tick writer) {
    this.scene = scene;
    this.gap = gap;
    this.writer = writer;
    addresses = new Addresses(scene);
    space = writer.thread().space();
    below = addresses.blockBelow(space, gap, writer.time());
  }

  /** The start of a sentence about the write. */
  String writes() {
    String library = scene.libraryCall(writer);
    return library == null ? "writes " : library + " writes ";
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
        "between two blocks",
        Words.hex(gap) + " is " + distancePast(below, gap) + ", and " + distanceBefore(above),
        List.of(
            addresses.making(below, "the lower block is allocated"),
            addresses.making(above, "the higher block is allocated")));
  }

  private Misuse.Found past(int step, Allocation block, long address) {
    return report(
        step,
        "past the end of " + name(block),
        Words.hex(address) + " is " + distancePast(block, address),
        addresses.life(block, writer.time()));
  }

  private Misuse.Found before(int step, Allocation block) {
    return report(
        step,
        "before the start of " + name(block),
        Words.hex(gap) + " is " + distanceBefore(block),
        addresses.life(block, writer.time()));
  }

  private Misuse.Found report(int step, String where, String title, List<Moment> moments) {
    return new Misuse.Found(
        step, scene.moment(writer, writes() + where), new Section(title, moments));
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

  private String distanceBefore(Allocation block) {
    return Words.count(block.address() - gap, "byte") + " before " + name(block);
  }

  private static String distancePast(Allocation block, long address) {
    return Words.count(address - block.end(), "byte") + " past " + name(block);
  }

  private static String name(Allocation block) {
    return "a " + block.size() + "-byte block";
  }
}
