package dev.copal.diagnosis.why;

import dev.copal.diagnosis.why.Explanation.Moment;
import dev.copal.index.lookup.Tick;
import dev.copal.index.lookup.memory.Access;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.heap.Allocation;
import dev.copal.program.names.SourcePlace;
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
  private static final int MOST_TICKS = 100_000;
  private static final long HIGHEST_ADDRESS = 1L << 47;

  private final Inquiry findings;
  private final Scene scene;
  private final Addresses addresses;

  HeapDamage(Inquiry findings) {
    this.findings = findings;
    scene = findings.scene;
    addresses = new Addresses(scene);
  }

  /** What the program did wrong, in a few words; null if it cannot tell. */
  @Nullable String explain() {
    StackFrame allocator = Scene.allocatorIn(findings.stack());
    if (allocator == null) {
      return null;
    }
    Tick entry = scene.tick(Scene.entryTime(allocator));
    String name = String.valueOf(allocator.place().function());
    long pointer = scene.register(entry.thread(), Register.RDI, entry.time());
    if (name.matches("(__libc_)?(c?free|realloc.*)") && pointer != 0) {
      Allocation block = addresses.blockAt(findings.space(), pointer, entry.time());
      block =
          block != null ? block : scene.heap.freedOlder(findings.space(), pointer, entry.time());
      if (block != null && block.address() == pointer && block.isFreedAt(entry.time())) {
        doubleFree(block, entry);
        return "a double free";
      } else if ((block == null || block.address() != pointer)
          && !mayPredateTrace(block, pointer)) {
        invalidPointer(pointer, entry);
        return "a free of an invalid pointer";
      }
    }
    return corruption(entry) ? "a corrupted heap" : null;
  }

  private boolean mayPredateTrace(@Nullable Allocation block, long pointer) {
    return block == null
        && scene.recording.trace().startsLate()
        && scene.isMapped(findings.space(), pointer, findings.time())
        && addresses.frameHolding(pointer, findings.failure) == null
        && scene.symbols.code(findings.space(), pointer, findings.time()) == null;
  }

  private void doubleFree(Allocation block, Tick entry) {
    SourcePlace first = block.freeCaller();
    String at = first.file() == null ? "" : " at " + Words.line(first);
    findings.blame(scene.moment(entry, "frees a block that was already freed" + at));
    List<Moment> life = new ArrayList<>(List.of(scene.moment(entry, "freed again")));
    life.addAll(addresses.life(block, entry.time()));
    findings.add(Words.hex(block.address()) + " is " + addresses.freed(block), life);
    Trail trail = Trail.of(scene, Scene.registerPlace(entry.thread(), Register.RDI), entry.time());
    int since = (int) trail.steps().stream().filter(step -> step.time() > block.time()).count();
    findings.add("Where the pointer came from", new Narrator(scene).tell(trail.upTo(since - 1)));
    findings.suggestOrigin(trail.place(), entry.time());
  }

  private void invalidPointer(long pointer, Tick entry) {
    Place argument = Scene.registerPlace(entry.thread(), Register.RDI);
    Moment source =
        new BadValue(findings).follow("the pointer", argument, entry.time(), BadValue.Use.POINTER);
    findings.blame(
        source != null
            ? source
            : scene.moment(entry, "frees a pointer that no allocation returned"));
    addresses.describe(findings, pointer, entry);
  }

  /** The first word that the allocator read and that the program wrote, outside any live block. */
  private boolean corruption(Tick entry) {
    Memory memory = scene.recording.memory();
    long from = Math.max(entry.time(), findings.time() - MOST_TICKS);
    Set<Long> seen = new HashSet<>();
    List<Access> reads =
        memory
            .reads(findings.space(), 0, HIGHEST_ADDRESS, from, findings.time())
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
            new Place.InMemory(findings.space(), read.address(), read.size()),
            read.time(),
            depth)) {
          return true;
        }
      }
    }
    return false;
  }

  /** The allocator may have copied the bad word since, and changed a flag in it or unmangled it. */
  private boolean blameStrayWrite(Place place, long time, int depth) {
    Misuse misuse = new Misuse(scene);
    for (OriginStep step : scene.origins.of(place, time, MOST_COPIES)) {
      if (step.kind() == OriginStep.Kind.UNKNOWN || step.kind() == OriginStep.Kind.INITIAL) {
        continue;
      } else if (!misuse.isAllocator(step.tick())) {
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

  private boolean blame(Place.InMemory written, Tick writer) {
    Misuse.Found found =
        addresses.frameHolding(written.address(), writer) != null
            ? null
            : new Misuse(scene).strayWrite(0, written.address(), writer);
    if (found != null && found.evidence() != null) {
      findings.blame(found.cause());
      findings.add(found.evidence().title(), found.evidence().moments());
      findings.suggestHistory(written.address(), written.size());
    }
    return found != null;
  }

  private boolean isHeap(Access read) {
    Mapping page = scene.recording.spaces().pageAt(findings.space(), read.address(), read.time());
    long sp = scene.register(findings.thread(), Register.RSP, findings.time());
    long threadPointer = scene.register(findings.thread(), Register.FS_BASE, findings.time());
    return page != null
        && page.object() == MemoryObject.NONE
        && !page.name().equals("[stack]")
        && Math.abs(read.address() - sp) > Mapping.PAGE_SIZE
        && Math.abs(read.address() - threadPointer) > Mapping.PAGE_SIZE
        && scene.symbols.code(findings.space(), read.address(), read.time()) == null;
  }
}
