package dev.copal.diagnosis.why;

import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Evidence;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.diagnosis.findings.Operand;
import dev.copal.diagnosis.findings.Topic;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.Tick;
import dev.copal.index.lookup.memory.Access;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.heap.Allocation;
import dev.copal.program.names.CodeKind;
import dev.copal.program.origin.Input;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.Register;
import dev.copal.x86.InstructionKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Looks along a trail for a step that is wrong in itself: a read of freed or unset memory, or a
 * write of data over a pointer. The trail ends there, also where {@code check} has no finding, as
 * for an unset divisor or a block from before the trace.
 */
final class Misuse {
  /** The trail matters no further back than {@code step}. */
  record Found(int step, Moment cause, @Nullable Evidence evidence) {}

  private static final int MOST_STEPS = 60;
  private static final int EARLIER_WRITES = 10;

  private final Scene scene;
  private final BlockLives blocks;

  Misuse(Scene scene) {
    this.scene = scene;
    blocks = new BlockLives(scene);
  }

  /** {@code wild} says that the value should have been a pointer, and is neither one nor null. */
  @Nullable Found along(Trail trail, boolean wild) {
    List<OriginStep> steps = trail.steps();
    for (int i = 0; i < Math.min(steps.size(), MOST_STEPS); i++) {
      OriginStep write = steps.get(i);
      Place read = i == 0 ? trail.place() : steps.get(i - 1).from();
      if (read instanceof Place.InMemory memory) {
        Tick reader = i == 0 ? scene.tick(trail.time()) : steps.get(i - 1).tick();
        Found found = inHeap(i, memory.address(), reader, write);
        found = found != null ? found : unsetLocal(i, memory.address(), reader, write);
        found = found != null || !wild ? found : overwritten(i, trail);
        if (found != null) {
          return found;
        }
      }
    }
    return null;
  }

  private @Nullable Found inHeap(int step, long address, Tick reader, OriginStep write) {
    int space = reader.thread().space();
    Allocation block = scene.addresses.blockAt(space, address, reader.time());
    if (block == null) {
      return inOlderBlock(step, address, reader);
    } else if (scene.isInAllocator(reader)) {
      return null;
    }
    Evidence life =
        new Evidence(
            new Topic.PointsTo(address, scene.addresses.seenBy(reader, address)),
            blocks.life(block, reader.time()));
    if (block.isFreedAt(reader.time())) {
      return new Found(step - 1, usedAfterFree(block, reader), life);
    }
    Allocation former = formerOwner(block, reader);
    if (former != null) {
      List<Moment> moments = new ArrayList<>(List.of(blocks.making(block, Action.Which.REUSED)));
      moments.addAll(blocks.life(former, reader.time()));
      return new Found(
          step,
          usedAfterFree(former, reader),
          new Evidence(new Topic.Reallocated(address, blocks.sizeOf(former)), moments));
    }
    if (write.time() < block.time() && !isKeptByRealloc(block, address)) {
      Action unset = new Action.LeavesUnset(address - block.address());
      return new Found(
          step - 1, new Moment(block.time(), block.thread().pid(), block.caller(), unset), life);
    }
    return null;
  }

  /**
   * A block from before the trace has no known size, so only a read through a pointer to its start
   * counts.
   */
  private @Nullable Found inOlderBlock(int step, long address, Tick reader) {
    int space = reader.thread().space();
    if (!scene.recording.trace().startsLate()
        || !scene.addresses.mayBeHeap(space, address, reader.time())) {
      return null;
    }
    for (Input input : scene.inputs(reader)) {
      Allocation block =
          input.forAddress() && scene.heap.at(space, input.value(), reader.time()) == null
              ? scene.heap.freedOlder(space, input.value(), reader.time())
              : null;
      if (block != null && address >= block.address() && !scene.isInAllocator(reader)) {
        Evidence life =
            new Evidence(
                new Topic.IsInOlderBlock(address, address - block.address()),
                blocks.life(block, reader.time()));
        return new Found(step - 1, usedAfterFree(block, reader), life);
      }
    }
    return null;
  }

  Moment usedAfterFree(Allocation block, Tick user) {
    return blocks.freeing(block, new Action.FreesUsedBlock(scene.ownPlace(user)));
  }

  private boolean isKeptByRealloc(Allocation block, long address) {
    StackFrame allocator = Scene.allocatorIn(scene.stack(block.thread(), block.time()));
    if (allocator == null || !String.valueOf(allocator.place().function()).contains("realloc")) {
      return false;
    }
    long entry = Scene.entryTime(allocator);
    long given = scene.register(block.thread(), Register.RDI, entry);
    Allocation old = scene.heap.at(block.thread().space(), given, entry);
    return old == null ? given != 0 : address - block.address() < old.size();
  }

  /** The freed block that a read's pointer was made for, if it is older than the one there now. */
  private @Nullable Allocation formerOwner(Allocation block, Tick reader) {
    for (Input input : scene.inputs(reader)) {
      if (!input.forAddress() || input.value() < block.address() || input.value() >= block.end()) {
        continue;
      }
      for (OriginStep holder : scene.origins.of(input.place(), reader.time())) {
        if (holder.time() < block.time()) {
          int space = reader.thread().space();
          Allocation former = scene.heap.at(space, input.value(), holder.time() + 1);
          former =
              former != null ? former : scene.heap.freedOlder(space, input.value(), block.time());
          boolean stale =
              former != null
                  && former.isFreedAt(block.time())
                  && !former.isFreedAt(holder.time())
                  && (holder.kind() == OriginStep.Kind.INITIAL
                      || !scene.isInAllocator(holder.tick()));
          return stale ? former : null;
        }
      }
    }
    return null;
  }

  private @Nullable Found unsetLocal(int step, long address, Tick reader, OriginStep write) {
    StackFrame frame = scene.addresses.stacks().frameHolding(address, reader);
    if (frame == null || write.time() >= Scene.entryTime(frame)) {
      return null;
    }
    long returnAddress = Objects.requireNonNull(frame.activation()).cfa().orElse(0) - Long.BYTES;
    if (address >= returnAddress) {
      return null;
    }
    Action reads =
        new Action.ReadsUnsetLocal(
            scene.addresses.seenBy(reader, address), frame.place().function());
    return new Found(step - 1, scene.moment(reader, reads), null);
  }

  /** A good pointer was replaced by part of some data, rather than by an assignment. */
  private @Nullable Found overwritten(int step, Trail trail) {
    OriginStep write = trail.steps().get(step);
    OriginStep source = Objects.requireNonNull(trail.source());
    if (!(write.place() instanceof Place.InMemory(int space, long address, _))) {
      return null;
    }
    StackFrame frame = scene.addresses.stacks().frameHolding(address, write.tick());
    if ((frame != null && frame.place().kind() == CodeKind.RUNTIME)
        || write.tick().facts().is(InstructionKind.PUSH)) {
      return null;
    }
    Memory memory = scene.recording.memory();
    long word = address & -Long.BYTES;
    Access access = memory.lastWrite(space, address, 1, write.time() + 1);
    boolean assigns =
        access != null
            && access.address() == word
            && access.size() == Long.BYTES
            && scene.libraryCall(write.tick()) == null;
    boolean data =
        !trail.whole()
            || source.place().size() < Long.BYTES
            || source.kind() != OriginStep.Kind.COMPUTED;
    if (!data
        || (assigns
            && !(trail.whole()
                && Operand.textIn(write.value()) != null
                && isFirstStore(trail, step)))) {
      return null;
    }
    for (int i = 0; access != null && i < EARLIER_WRITES; i++) {
      long before = memory.read(space, word, Long.BYTES, access.time()).value();
      if (scene.addresses.isAccessible(space, before, access.time())) {
        Action overwrites =
            new Action.OverwritesPointer(
                scene.libraryCall(write.tick()), scene.addresses.seenBy(write.tick(), word));
        return new Found(trail.steps().size() - 1, scene.moment(write.tick(), overwrites), null);
      }
      access = memory.lastWrite(space, word, Long.BYTES, access.time());
    }
    return null;
  }

  /** A compiler turns a short copy of constant text into plain stores. */
  private static boolean isFirstStore(Trail trail, int step) {
    return trail.steps().stream()
        .skip(step + 1L)
        .noneMatch(s -> s.place() instanceof Place.InMemory && !s.kind().isSource());
  }
}
