package dev.copal.dbt.window;

import dev.copal.dbt.context.Tracer;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.trace.model.Register;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The threads that a {@link NativeRun} gets in mid-run, because they have been attached to or their
 * window has closed. Each is on its way to a stop, at which it is made fit to run natively.
 */
final class Newcomers {
  /** How far above a stack pointer signal frames are looked for. */
  private static final int DEEPEST_HANDLER = 64 << 10;

  /** A signal frame has rip, the flags and cs in a row. */
  private static final int SELECTOR_AFTER_PC = 16;

  private static final short USER_CODE_SELECTOR = 0x33;

  private final Ptrace ptrace;
  private final Tasks tasks;
  private final Set<Task> expected = new HashSet<>();
  private boolean begun;

  Newcomers(Tracer context) {
    ptrace = context.ptrace();
    tasks = context.tasks();
  }

  /** Makes a newcomer of every thread, and returns the space of each. */
  Map<Task, NativeSpace> takeAll() {
    Map<Object, NativeSpace> byOwner = new HashMap<>();
    Map<Task, NativeSpace> spaces = new HashMap<>();
    for (Task task : List.copyOf(tasks.all())) {
      Object owner = task.hasSpace() ? task.space() : task.process;
      spaces.put(task, byOwner.computeIfAbsent(owner, _ -> spaceOf(task)));
      // The end of a process is reported under its leader's id, even if that thread has gone.
      if (tasks.get(task.process.pid) == null) {
        tasks.add(new Task(task.process.pid, task.process)).state = Task.RunState.DYING;
      }
    }
    for (Task task : spaces.keySet()) {
      expected.add(task);
      task.moveTo(null);
      task.forgetState();
    }
    return spaces;
  }

  private static NativeSpace spaceOf(Task task) {
    GuestMemory memory =
        task.hasSpace() ? task.space().handOverMemory() : GuestMemory.open(task.process.pid);
    NativeSpace space = new NativeSpace(memory != null ? memory : GuestMemory.unreadable());
    space.hasData = task.hasSpace();
    space.prepared = false;
    FilterWatch.ignore(space);
    return space;
  }

  /** Whether the program runs again, with any detours in place. */
  boolean haveBegun() {
    return begun;
  }

  boolean contains(Task task) {
    return expected.contains(task);
  }

  /** A newcomer's child has not run yet either, and is where its parent is. */
  void cloned(Task parent, Task child) {
    if (contains(parent)) {
      expected.add(child);
    }
  }

  /** Says whether it was one. */
  boolean remove(Task task) {
    return expected.remove(task);
  }

  /**
   * Gives a stopped thread back what it did without while it was recorded, and patches its space if
   * it is the first there.
   *
   * @param watch null if no call is awaited
   * @return whether it has made calls of ours or been moved, and so must stop afresh
   */
  boolean welcome(Task task, NativeSpace space, Registers registers, @Nullable CallWatch watch) {
    long pc = registers.pc();
    if (!registers.is64Bit()) {
      task.process.unrecorded = "it is a 32-bit program";
    }
    boolean patches = watch != null && !space.prepared && task.process.unrecorded == null;
    boolean injects = patches || Release.hasDoneWithout(task);
    if (injects) {
      try (Injector injector = Injector.borrowing(ptrace, tasks, task, space.memory)) {
        Release.giveBack(task, injector);
        if (patches && watch != null) {
          space.prepared = true;
          watch.patchRunning(task, space, injector);
        }
      }
    }
    begun = true;
    registers.setPc(space.placeOf(pc));
    redirectHandlers(space, registers.get(Register.RSP));
    if (!injects && registers.pc() == pc) {
      return false;
    }
    ptrace.setRegisters(task.tid, registers);
    task.sendHeldSignalsAgain();
    return true;
  }

  /** A signal may have come among the displaced instructions, and its handler return there. */
  private static void redirectHandlers(NativeSpace space, long sp) {
    if (space.patches.isEmpty()) {
      return;
    }
    long start = sp & -Long.BYTES;
    ByteBuffer stack =
        ByteBuffer.wrap(space.memory.read(start, DEEPEST_HANDLER)).order(ByteOrder.LITTLE_ENDIAN);
    for (int at = 0; at + SELECTOR_AFTER_PC < stack.limit(); at += Long.BYTES) {
      long pc = stack.getLong(at);
      if (stack.getShort(at + SELECTOR_AFTER_PC) == USER_CODE_SELECTOR && space.placeOf(pc) != pc) {
        ByteBuffer word = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        space.memory.write(start + at, word.putLong(space.placeOf(pc)).array());
        space.pinned = true;
      }
    }
  }
}
