package dev.copal.dbt.memory;

import dev.copal.base.syscalls.ByteRange;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Limits;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import java.util.List;

/**
 * A stack grows unannounced, so the trace has it mapped as far down as its limit lets it grow. That
 * goes for the first thread's, and for any other mapping with {@code MAP_GROWSDOWN}.
 */
final class Stacks {
  /** How far an unlimited stack is taken to reach. */
  private static final long LARGEST_STACK = 1L << 36;

  private Stacks() {}

  static void extendMain(Task task, List<Change> changes) {
    AddressSpace space = task.space();
    Mapping lowest = space.mappings.at(space.stackBottom);
    if (lowest != null) {
      space.stackBottom = extend(task, lowest, space.stackBottom, space.stackTop, changes);
    }
  }

  static void extendOther(Task task, Mapping stack, List<Change> changes) {
    extend(task, stack, stack.start(), stack.end(), changes);
  }

  /** The lowest address of the stack that an address is in, or else that address. */
  static long bottomOf(AddressSpace space, long address) {
    List<ByteRange> below = space.notes.growing.within(0, address + 1);
    return !below.isEmpty() && below.getLast().end() > address
        ? below.getLast().address()
        : address;
  }

  /** Returns the new bottom. */
  private static long extend(Task task, Mapping like, long bottom, long top, List<Change> changes) {
    long limit = Limits.soft(task.process.pid, Limits.STACK);
    long size = Mapping.pages(limit < 0 ? LARGEST_STACK : Math.min(limit, LARGEST_STACK));
    long lowest = Math.clamp(top - size, 0, bottom);
    List<Mapping> inTheWay = task.space().mappings.within(lowest, bottom);
    lowest = inTheWay.isEmpty() ? lowest : inTheWay.getLast().end();
    if (lowest < bottom) {
      changes.add(
          new Change.Mapped(
              new Mapping(
                  lowest, bottom, like.protection(), false, MemoryObject.NONE, 0, like.name())));
    }
    task.space().notes.growing.add(lowest, top);
    return lowest;
  }
}
