package dev.copal.dbt.memory;

import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.context.TraceLog;
import dev.copal.dbt.context.Tuning;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.GuestProcess;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.ProcNotes;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Timed;
import dev.copal.trace.model.TraceSink;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Logs an {@link Opening}: a snapshot of the guest's whole state, from which a trace can start. One
 * is taken when a window opens late, and from time to time in a trace that drops its oldest part or
 * is light.
 */
public final class Openings {
  /** A light recording runs at least this many times as long as its latest opening took. */
  private static final int RUNNING_SHARE = 30;

  public final FullFallback fallback;
  private final Tasks tasks;
  private final TraceLog log;
  private final TraceSink sink;
  private final ObjectStore objects;
  private final ProcNotes notes;
  private final Tuning tuning;

  /** When a light recording's next is due, by {@link System#nanoTime}. */
  private long dueAt;

  private long begunAt = System.nanoTime();

  public Openings(RecorderContext context, TraceSink sink, ObjectStore objects) {
    this.tasks = context.tasks();
    this.log = context.log();
    this.sink = sink;
    this.objects = objects;
    this.notes = context.notes();
    tuning = context.tuning();
    fallback = new FullFallback(context, objects);
    planNext();
  }

  /**
   * Takes an opening if it is time for one. Call it between two turns. It is put off while a thread
   * is dying, since that thread may have lost its memory.
   */
  public void takeIfDue() {
    boolean due = sink.wantsOpening() || (tuning.light() && System.nanoTime() - dueAt >= 0);
    if (!due || !allAlive()) {
      return;
    }
    try {
      tasks.all().stream()
          .filter(task -> task.state == Task.RunState.READY)
          .forEach(log::keepRegisters);
    } catch (Ptrace.Gone _) {
      return;
    }
    log.cut();
    begin();
    end(List.copyOf(tasks.all()), List.of());
  }

  public void begin() {
    begunAt = System.nanoTime();
    objects.beginOpening();
  }

  /** Every thread must have had its registers kept. Returns the state that was logged. */
  public List<Timed> end(List<Task> threads, List<Change> warnings) {
    List<Task> oldestFirst =
        threads.stream()
            .sorted(
                Comparator.<Task>comparingLong(task -> task.process.serial)
                    .thenComparingLong(task -> task.serial))
            .toList();
    List<Timed> state = new ArrayList<>();
    Set<GuestProcess> processes = new HashSet<>();
    Set<AddressSpace> spaces = new HashSet<>();
    for (Task task : oldestFirst) {
      List<Change> changes = new ArrayList<>();
      GuestProcess process = task.process;
      if (processes.add(process)) {
        changes.add(
            new Change.ProcessFound(
                process.parentPid, process.executable.decode(), process.arguments));
        changes.addAll(notes.descriptors(task));
      }
      changes.add(new Change.ThreadFound(task.parentTid));
      changes.addAll(ProcNotes.name(task));
      if (state.isEmpty()) {
        changes.addAll(objects.descriptions());
        changes.addAll(warnings);
      }
      if (spaces.add(task.space())) {
        task.space().mappings.all().forEach(mapping -> changes.add(new Change.Mapped(mapping)));
        new MemoryImage(sink, task.space(), objects.nextId()).store(changes);
      }
      GuestSyscall call = task.call;
      if (call != null) {
        changes.add(call.entry);
      }
      long pc = call != null ? call.pc : task.pc();
      changes.forEach(change -> state.add(new Timed(0, task.identity(), pc, change)));
    }
    sink.endOpening(state);
    fallback.opened();
    planNext();
    threads.forEach(log::checkpointAsKept);
    log.readClock();
    return state;
  }

  private void planNext() {
    long now = System.nanoTime();
    long least = TimeUnit.MILLISECONDS.toNanos(tuning.snapshotMillis());
    dueAt = now + Math.max(least, RUNNING_SHARE * (now - begunAt));
  }

  private boolean allAlive() {
    tasks.take(_ -> false, false);
    return tasks.all().stream()
        .allMatch(task -> task.state != Task.RunState.DYING && task.hasSpace());
  }
}
