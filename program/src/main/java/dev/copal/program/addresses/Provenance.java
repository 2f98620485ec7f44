package dev.copal.program.addresses;

import dev.copal.program.Program;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.heap.Allocation;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.Register;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the heap block that a pointer was made for. Once that block is freed and its address is
 * handed out again, the address alone leads to the wrong one.
 */
public final class Provenance {
  private static final int MOST_WRITES = 2000;
  private static final int MOST_SEGMENTS = 6;

  private Provenance() {}

  /**
   * The block of a pointer that is held in a place just before a tick. It is the last one at that
   * address unless the pointer's origin shows that it is older.
   */
  public static @Nullable Allocation blockOf(
      Program program, int space, long pointer, Place holder, long time) {
    Allocation block = program.heap().at(space, pointer, time);
    List<OriginStep> copies = null;
    while (block != null) {
      Allocation earlier = program.heap().at(space, pointer, block.time());
      if (earlier == null) {
        break;
      }
      copies =
          copies != null ? copies : program.origins().of(holder, time, MOST_WRITES, MOST_SEGMENTS);
      if (!predates(program, copies, block)) {
        break;
      }
      block = earlier;
    }
    return block;
  }

  /** Whether a pointer existed before a block's allocation, and did not come out of that call. */
  private static boolean predates(Program program, List<OriginStep> copies, Allocation block) {
    List<StackFrame> stack = program.calls().stackAt(block.thread().tid(), block.time());
    long called = stack.isEmpty() ? 0 : stack.getFirst().callTime().orElse(0);
    return copies.stream()
        .filter(step -> step.time() <= block.time())
        .findFirst()
        .filter(step -> step.kind() != OriginStep.Kind.UNKNOWN)
        .filter(
            step ->
                step.time() < called
                    || !step.tick().thread().equals(block.thread())
                    || isRestored(step))
        .isPresent();
  }

  /** An allocator gives its result in rax or in memory. Any other register it has only put back. */
  private static boolean isRestored(OriginStep step) {
    return step.place() instanceof Place.InRegister held && held.register().slot() != Register.RAX;
  }
}
