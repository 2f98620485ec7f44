package dev.copal.diagnosis.why;

import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Fault;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.diagnosis.findings.Role;
import dev.copal.diagnosis.findings.Topic;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.Tick;
import dev.copal.index.lookup.memory.Access;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.program.addresses.Pointee;
import dev.copal.program.addresses.StackMemory;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.heap.Allocation;
import dev.copal.program.heap.Allocator;
import dev.copal.program.origin.Input;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.Register;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Explains a failure inside the allocator, by the pointer it was given or the memory it read. */
final class HeapDamage {
  private static final int MOST_WORDS = 100;
  private static final int MOST_COPIES = 12;
  private static final int MOST_OPERATIONS = 2;
  private static final int CHUNK_ALIGNMENT = 16;
  private static final int MOST_TICKS = 100_000;
  private static final long HIGHEST_ADDRESS = 1L << 47;

  private final Inquiry inquiry;
  private final Scene scene;
  private final BlockLives blocks;

  HeapDamage(Inquiry inquiry) {
    this.inquiry = inquiry;
    scene = inquiry.scene;
    blocks = new BlockLives(scene);
  }

  /** What the program did wrong; null if it cannot tell. */
  @Nullable Fault explain() {
    StackFrame allocator = Scene.allocatorIn(inquiry.stack());
    if (allocator == null) {
      return null;
    }
    Tick entry = scene.tick(Scene.entryTime(allocator));
    String name = String.valueOf(allocator.place().function());
    long pointer = scene.register(entry.thread(), Register.RDI, entry.time());
    Allocator function = Allocator.named(name);
    if (function != null && function.takesBlock() && pointer != 0) {
      Allocation block = scene.addresses.blockAt(inquiry.space(), pointer, entry.time());
      block = block != null ? block : scene.heap.freedOlder(inquiry.space(), pointer, entry.time());
      if (block != null && block.address() == pointer && block.isFreedAt(entry.time())) {
        doubleFree(block, entry);
        return Fault.Plain.DOUBLE_FREE;
      } else if ((block == null || block.address() != pointer)
          && !mayPredateTrace(block, pointer)) {
        invalidPointer(pointer, entry);
        return Fault.Plain.INVALID_FREE;
      }
    }
    return corruption(entry) ? Fault.Plain.CORRUPTED_HEAP : null;
  }

  private boolean mayPredateTrace(@Nullable Allocation block, long pointer) {
    return block == null
        && scene.recording.trace().startsLate()
        && scene.addresses.isAccessible(inquiry.space(), pointer, inquiry.time())
        && scene.addresses.stacks().frameHolding(pointer, inquiry.failure) == null
        && scene.symbols.code(inquiry.space(), pointer, inquiry.time()) == null;
  }

  private void doubleFree(Allocation block, Tick entry) {
    inquiry.blame(scene.moment(entry, new Action.FreesTwice(block.freeCaller())));
    List<Moment> life = new ArrayList<>(List.of(scene.moment(entry, Action.Plain.FREES_AGAIN)));
    life.addAll(blocks.life(block, entry.time()));
    inquiry.add(new Topic.IsFreedBlock(block.address(), blocks.sizeOf(block)), life);
    Trail trail = Trail.of(scene, Scene.registerPlace(entry.thread(), Register.RDI), entry.time());
    int since = (int) trail.steps().stream().filter(step -> step.time() > block.time()).count();
    inquiry.add(new Topic.OriginOfFreed(), new TrailSummary(scene).of(trail.upTo(since - 1)));
    inquiry.suggestOrigin(trail.place(), entry.time());
  }

  private void invalidPointer(long pointer, Tick entry) {
    Place argument = Scene.registerPlace(entry.thread(), Register.RDI);
    Moment source =
        new BadValue(inquiry).follow(Role.POINTER, argument, entry.time(), BadValue.Use.POINTER);
    // There is nothing wrong with the address of a literal or a variable until it is freed.
    boolean harmless =
        source != null
            && (source.action() instanceof Action.Makes
                || source.action() instanceof Action.GetsFrom
                || source.action() instanceof Action.ReadsUnwritten)
            && scene.addresses.isAccessible(inquiry.space(), pointer, entry.time())
            && !(scene.addresses.seenBy(entry, pointer) instanceof Pointee.NearBlock);
    inquiry.cause =
        source != null && !harmless
            ? source
            : scene.moment(entry, Action.Plain.FREES_INVALID_POINTER);
    blocks.describe(inquiry, pointer, entry);
  }

  /** The first word that the allocator read and that the program wrote, outside any live block. */
  private boolean corruption(Tick entry) {
    Memory memory = scene.recording.memory();
    long from = Math.max(entry.time(), inquiry.time() - MOST_TICKS);
    Set<Long> seen = new HashSet<>();
    List<Access> reads =
        memory
            .reads(inquiry.space(), 0, HIGHEST_ADDRESS, from, inquiry.time())
            .filter(
                read ->
                    read.tick().thread().equals(entry.thread())
                        && isHeap(read)
                        && seen.add(read.address()))
            .toList();
    List<Access> last = reads.subList(Math.max(0, reads.size() - MOST_WORDS), reads.size());
    for (int depth : List.of(0, MOST_OPERATIONS)) {
      for (Access read : last) {
        if (blameStrayWrite(
            new Place.InMemory(inquiry.space(), read.address(), read.size()), read.time(), depth)) {
          return true;
        }
      }
    }
    return false;
  }

  /** The allocator may have copied the bad word since, and changed a flag in it or unmangled it. */
  private boolean blameStrayWrite(Place place, long time, int depth) {
    for (OriginStep step : scene.origins.of(place, time, MOST_COPIES)) {
      if (step.kind() == OriginStep.Kind.UNKNOWN || step.kind() == OriginStep.Kind.INITIAL) {
        continue;
      } else if (!scene.isInAllocator(step.tick())) {
        return step.place() instanceof Place.InMemory memory && blame(memory, step.tick());
      }
      boolean goesOn = step.kind() == OriginStep.Kind.COMPUTED && depth > 0;
      for (Input input : goesOn ? scene.origins.inputsOf(step.tick()) : List.<Input>of()) {
        if (!input.forAddress() && blameStrayWrite(input.place(), step.time(), depth - 1)) {
          return true;
        }
      }
    }
    return false;
  }

  /** Which block the write was meant for is for its finding to say. */
  private boolean blame(Place.InMemory written, Tick writer) {
    if (scene.addresses.stacks().frameHolding(written.address(), writer) != null
        || !isStray(written.address(), writer)) {
      return false;
    }
    inquiry.blame(scene.moment(writer, new Action.DamagesHeap(scene.libraryCall(writer))));
    inquiry.suggestHistory(written.address(), written.size());
    return true;
  }

  private boolean isStray(long address, Tick writer) {
    Allocation block = scene.addresses.blockAt(inquiry.space(), address, writer.time());
    if (block != null) {
      return block.isFreedAt(writer.time());
    }
    Allocation below = scene.addresses.liveBlockBelow(inquiry.space(), address, writer.time());
    if (scene.recording.trace().startsLate()) {
      // Further away, it may be in a block that is older than the trace.
      return below != null && address - below.end() < CHUNK_ALIGNMENT;
    }
    return below != null || scene.addresses.seenBy(writer, address) instanceof Pointee.NearBlock;
  }

  private boolean isHeap(Access read) {
    Mapping page = scene.recording.spaces().pageAt(inquiry.space(), read.address(), read.time());
    long sp = scene.register(inquiry.thread(), Register.RSP, inquiry.time());
    long threadPointer = scene.register(inquiry.thread(), Register.FS_BASE, inquiry.time());
    return page != null
        && page.object() == MemoryObject.NONE
        && !StackMemory.isMain(page)
        && Math.abs(read.address() - sp) > Mapping.PAGE_SIZE
        && Math.abs(read.address() - threadPointer) > Mapping.PAGE_SIZE
        && scene.symbols.code(inquiry.space(), read.address(), read.time()) == null;
  }
}
