package dev.copal.dbt.window;

import dev.copal.dbt.context.Tracer;
import dev.copal.dbt.guest.SharedLog;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.instrument.Trampoline;
import dev.copal.trace.model.Register;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Stops the threads that spin in a {@link Trampoline}. Such a thread cannot ask the kernel who it
 * is, so it shows only its stack pointer. We look for it with care, since interrupting another
 * thread could cut that one's system call short.
 */
final class WaitingThreads {
  private static final long SHORTEST_PAUSE_NANOS = 100_000;
  private static final long LONGEST_PAUSE_NANOS = 20_000_000;

  private final Ptrace ptrace;
  private final SharedLog shared;
  private final Map<Task, Long> lastStackPointers = new HashMap<>();

  /** Those that were interrupted since one last turned out to wait. */
  private final Set<Task> tried = new HashSet<>();

  private @Nullable Task interrupted;
  private long lastStop = System.nanoTime();

  WaitingThreads(Tracer context) {
    ptrace = context.ptrace();
    shared = context.sharedLog();
  }

  /** How long to wait before the next look. Stops come in bursts, as when libraries are loaded. */
  long pauseNanos() {
    return Math.clamp(
        (System.nanoTime() - lastStop) / 8, SHORTEST_PAUSE_NANOS, LONGEST_PAUSE_NANOS);
  }

  /** If a thread waits, interrupts the likeliest: a running one, whose stack was last nearest. */
  void interruptOne(Map<Task, NativeSpace> spaces) {
    long sp = shared.get(Trampoline.WAITING);
    if (sp == 0 || interrupted != null) {
      return;
    }
    shared.set(Trampoline.WAITING, 0);
    interrupted =
        spaces.entrySet().stream()
            .filter(
                each ->
                    !tried.contains(each.getKey()) && mayWait(each.getKey(), each.getValue(), sp))
            .map(Map.Entry::getKey)
            .min(
                Comparator.comparingLong(
                    task -> Math.abs(lastStackPointers.getOrDefault(task, 0L) - sp)))
            .orElse(null);
    if (interrupted == null) {
      tried.clear();
      return;
    }
    try {
      tried.add(interrupted);
      ptrace.interrupt(interrupted.tid);
    } catch (Ptrace.Gone _) {
      // Its end is reported next.
    }
  }

  /** For any stop, since any takes the place of one that we asked for. */
  void reported(Task task) {
    lastStop = System.nanoTime();
    interrupted = task.equals(interrupted) ? null : interrupted;
  }

  void seen(Task task, NativeSpace space, Registers registers) {
    lastStackPointers.put(task, registers.get(Register.RSP));
    if (space.patchAt(registers.pc()) != null) {
      tried.clear();
    }
  }

  void forget(Task task) {
    reported(task);
    lastStackPointers.remove(task);
  }

  private static boolean mayWait(Task task, NativeSpace space, long sp) {
    return !space.patches.isEmpty()
        && space.memory.readLong(sp - Trampoline.MARK_DEPTH) == sp
        && Proc.state(task.process.pid, task.tid) == 'R';
  }
}
