package dev.copal.dbt.context;

import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.Task;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Register;

/**
 * A call under way, whose end is awaited. An exception or a longjmp passes its return address by,
 * and is noticed once that has been overwritten. Until then the thread may be on a handler's or a
 * coroutine's stack.
 *
 * <p>A goroutine changes threads, and its stack moves as it grows. So a frame is known by its
 * distance from the end of its stack, which stays the same.
 */
final class OpenCall {
  private record Stack(long start, long end) {
    boolean contains(long address) {
      return address >= start && address < end;
    }
  }

  private static final int R14 = 14;

  private final Task opener;
  private final AddressSpace space;
  private final long returnPc;

  /** The address of Go's structure for the goroutine, or 0. */
  private final long goroutine;

  private final Stack firstStack;

  /** How far below the end of the stack the return address is. */
  private final long depth;

  /** For a thread at the call's first instruction. */
  OpenCall(Task task) {
    opener = task;
    space = task.space();
    long sp = task.registers().get(Register.RSP);
    returnPc = space.memory.readLong(sp);
    // Go keeps its goroutine in r14, and gives it a stack whose size is a power of two.
    long candidate = task.registers().get(R14);
    Stack own = stackOf(candidate);
    goroutine = own.contains(sp) && Long.bitCount(own.end() - own.start()) == 1 ? candidate : 0;
    Mapping mapping = space.mappings.at(sp);
    firstStack = goroutine != 0 ? own : new Stack(0, mapping == null ? sp : mapping.end());
    depth = firstStack.end() - sp;
  }

  /** Whether no thread is left to end it, after an exit or an exec. */
  boolean isAbandoned() {
    return goroutine == 0
        ? !isInSpace(opener)
        : opener.process.threads.stream().noneMatch(this::isInSpace);
  }

  /** Call it whenever any thread is about to enter the code cache. */
  boolean hasEnded(Task task) {
    if (goroutine == 0 ? !task.equals(opener) : !isInSpace(task)) {
      return false;
    }
    space.cache.watch(returnPc);
    if (goroutine != 0 && task.registers().get(R14) != goroutine) {
      return false;
    }
    Stack stack = goroutine == 0 ? firstStack : stackOf(goroutine);
    long slot = stack.end() - depth;
    long sp = task.registers().get(Register.RSP);
    // A goroutine runs nothing else on its stack, so there a popped frame is enough.
    return stack.contains(sp)
        && sp > slot
        && (goroutine != 0 || task.pc() == returnPc || space.memory.readLong(slot) != returnPc);
  }

  private boolean isInSpace(Task task) {
    return task.hasSpace() && task.space().equals(space);
  }

  /** A goroutine's structure starts with the bounds of its stack. */
  private Stack stackOf(long structure) {
    return new Stack(
        space.memory.readLong(structure), space.memory.readLong(structure + Long.BYTES));
  }
}
