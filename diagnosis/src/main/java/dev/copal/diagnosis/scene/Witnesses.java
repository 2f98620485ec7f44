package dev.copal.diagnosis.scene;

import dev.copal.diagnosis.findings.Deed;
import dev.copal.diagnosis.findings.Subject;
import dev.copal.diagnosis.findings.Witness;
import dev.copal.index.lookup.Tick;
import dev.copal.program.Program;
import dev.copal.program.addresses.Pointee;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.heap.Allocation;
import dev.copal.program.names.SourcePlace;
import dev.copal.symbols.eval.Mentions;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Puts times and addresses in the source's terms. */
public final class Witnesses {
  private static final int MOST_FRAMES = 64;

  private final Program program;
  private final Scene scene;

  public Witnesses(Program program) {
    this.program = program;
    scene = new Scene(program);
  }

  public Witness at(Deed deed, long time) {
    Tick tick = scene.tick(time);
    List<StackFrame> stack = scene.stack(tick);
    return new Witness(
        deed,
        time,
        tick.thread().pid(),
        tick.thread().tid(),
        Scene.ownPlace(stack),
        stack.stream().limit(MOST_FRAMES).map(StackFrame::place).toList(),
        scene.libraryCall(tick),
        null,
        0,
        null,
        null);
  }

  /** Likewise, with how its line names an address, which lies in or beside an object. */
  public Witness accessing(Deed deed, long time, long address, long bytes, Subject object) {
    Witness witness = at(deed, time);
    Mentions mentions = program.expressions().mentions(scene.tick(time).thread(), time);
    if (mentions == null) {
      return witness.naming(null, bytes);
    }
    Mentions.Mention pointer = witness.callee() == null ? null : mentions.pointerTo(address);
    Mentions.Mention found =
        pointer != null
            ? pointer
            : mentions.objectAt(
                address,
                object.start(),
                object.size() == 0 ? address : object.start() + object.size());
    return witness.naming(found == null ? null : found.text(), bytes);
  }

  /** What an address is part of, as the thread that takes a tick sees it. */
  public Subject subjectAt(long time, long address) {
    return switch (scene.addresses.seenBy(scene.tick(time), address)) {
      case Pointee.InSymbol(String name, long offset) ->
          new Subject(Subject.Sort.GLOBAL, name, address - offset, 0, offset);
      case Pointee.InLocal(String name, long offset) ->
          new Subject(Subject.Sort.LOCAL, name, address - offset, 0, offset);
      case Pointee.InFrame _, Pointee.OnStack _ ->
          new Subject(Subject.Sort.STACK, null, address, 0, 0);
      case Pointee.NearBlock near when near.offset() >= 0 && !near.isPast() ->
          new Subject(
              Subject.Sort.BLOCK, null, near.block().address(), near.block().size(), near.offset());
      default -> Subject.memory(address);
    };
  }

  /** The allocation of the block that holds an address, charged to the line that wanted it. */
  public @Nullable Witness allocationOf(long time, long address) {
    Allocation block = scene.addresses.blockAt(scene.tick(time).thread().space(), address, time);
    return block == null ? null : charged(at(Deed.ALLOCATES, block.time()), block.caller());
  }

  /** Moves a witness past the program's wrappers of the allocator. */
  public static Witness charged(Witness witness, SourcePlace caller) {
    return caller.isOwn() ? witness.at(caller) : witness;
  }
}
