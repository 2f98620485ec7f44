package dev.copal.dbt.guest;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the kernel writes as a thread leaves its address space, by exit or by exec: it marks the
 * thread's robust mutexes, and clears the word that {@code set_tid_address} named.
 */
public final class LastWrites {
  private LastWrites() {}

  /** The writes of a thread. Call it once the thread has left its address space. */
  public static List<Change> of(Task task, Tasks tasks) {
    List<Change> writes = new ArrayList<>(task.writesAtExit);
    long address = task.clearTidAddress;
    AddressSpace space = task.space();
    if (address == 0 || space.memory.writable(address, Integer.BYTES) < Integer.BYTES) {
      return writes;
    }
    List<AddressSpace> living =
        tasks.all().stream()
            .filter(other -> !other.equals(task))
            .filter(other -> other.state != Task.RunState.DYING && other.hasSpace())
            .map(Task::space)
            .toList();
    if (living.contains(space) || isSeenCleared(space.mappings.at(address), address, living)) {
      // If an exec ended this thread, the memory may be gone by now, and reads as zeros.
      writes.add(
          new Change.MemoryWrite(address, space.memory.padded(address, Integer.BYTES).array()));
    }
    return writes;
  }

  /**
   * Whether the word shows as cleared through another process's shared mapping of it. The kernel
   * clears nothing for the last thread to leave an address space. When several end together, that
   * mapping is the only evidence of which was last.
   */
  private static boolean isSeenCleared(
      @Nullable Mapping mapping, long address, List<AddressSpace> living) {
    if (mapping == null || !mapping.shared()) {
      return false;
    }
    long offset = mapping.offsetOf(address);
    for (AddressSpace space : living) {
      for (Mapping other : space.mappings.all()) {
        long alias = other.start() + offset - other.offset();
        if (other.shared()
            && other.object() == mapping.object()
            && alias >= other.start()
            && alias < other.end()) {
          return Arrays.equals(space.memory.read(alias, Integer.BYTES), new byte[Integer.BYTES]);
        }
      }
    }
    return false;
  }
}
