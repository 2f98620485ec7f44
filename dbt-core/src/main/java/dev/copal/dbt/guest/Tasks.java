package dev.copal.dbt.guest;

import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Stop;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The guest's threads, and the queue of their ptrace stops. {@code wait4} reports stops in any
 * order, so waiting for one thread keeps the others' stops for later. A thread that is exiting is
 * the exception. It is resumed at once, because an exec or a core dump may be waiting for it.
 */
public final class Tasks {
  /** How often to look for a quick call's return before asking /proc whether it has blocked. */
  private static final int POLLS_BEFORE_ASKING = 2;

  private static final long PATIENCE_NANOS = 20_000_000;

  private final Ptrace ptrace;
  private final Map<Integer, Task> byTid = new HashMap<>();
  private final List<Task> added = new ArrayList<>();
  private final Deque<Stop> kept = new ArrayDeque<>();

  private final Map<Integer, Stop> early = new HashMap<>();
  private long everAdded;

  public Tasks(Ptrace ptrace) {
    this.ptrace = ptrace;
  }

  public Task add(Task task) {
    task.serial = task.serial != 0 ? task.serial : ++everAdded;
    task.process.serial = task.process.serial != 0 ? task.process.serial : task.serial;
    byTid.put(task.tid, task);
    added.add(task);
    Stop first = early.remove(task.tid);
    if (first != null) {
      kept.addFirst(first);
    }
    return task;
  }

  /** Keeps the stop of a new thread that reported before its parent did, until it is added. */
  public void keepUntilAdded(Stop stop) {
    if (!stop.isDeath() && stop.reason() != Stop.Reason.EXECUTED && get(stop.tid()) == null) {
      early.put(stop.tid(), stop);
    }
  }

  /** The threads that have been added since the last call. */
  public List<Task> takeNew() {
    List<Task> taken = List.copyOf(added);
    added.clear();
    return taken;
  }

  /** Forgets a thread, and its stops. */
  public void remove(Task task) {
    byTid.remove(task.tid, task);
    kept.removeIf(stop -> stop.tid() == task.tid && !isOfProcess(stop, task));
  }

  public @Nullable Task get(int tid) {
    return byTid.get(tid);
  }

  /** The thread that a stop is about. An exec is reported under the id of the thread's process. */
  public @Nullable Task of(Stop stop) {
    try {
      return get(stop.reason() == Stop.Reason.EXECUTED ? ptrace.eventTid(stop.tid()) : stop.tid());
    } catch (Ptrace.Gone _) {
      return null;
    }
  }

  public Collection<Task> all() {
    return byTid.values();
  }

  public boolean isAlone() {
    return byTid.size() == 1;
  }

  public List<AddressSpace> spaces() {
    return all().stream().filter(Task::hasSpace).map(Task::space).distinct().toList();
  }

  /** The next stop of a thread. If it dies instead, that is left for the scheduler. */
  public Stop await(Task task) {
    return await(stop -> stop.tid() == task.tid);
  }

  public Stop await(Predicate<Stop> wanted) {
    return alive(take(wanted, true));
  }

  /** Likewise for a thread in a call, but null if the call is found asleep after a while. */
  public @Nullable Stop awaitUnlessAsleep(Task task, Predicate<Stop> wanted) {
    long start = System.nanoTime();
    while (true) {
      Stop stop = takeWithin(wanted, PATIENCE_NANOS);
      if (stop != null) {
        return alive(stop);
      }
      int pid = task.process.pid;
      if (System.nanoTime() - start < PATIENCE_NANOS) {
        continue;
      }
      if (Proc.state(pid, task.tid) == 'S') {
        return null;
      } else if (Proc.state(pid, pid) == 'X') {
        return alive(take(wanted, false));
      }
    }
  }

  private Stop alive(@Nullable Stop stop) {
    if (stop == null || stop.isDeath()) {
      if (stop != null) {
        kept.addFirst(stop);
      }
      throw new Ptrace.Gone();
    }
    return stop;
  }

  /** The first stop that is wanted. Null if there is none yet, or none can come. */
  public @Nullable Stop take(Predicate<Stop> wanted, boolean block) {
    for (Iterator<Stop> stops = kept.iterator(); stops.hasNext(); ) {
      Stop stop = stops.next();
      if (wanted.test(stop)) {
        stops.remove();
        return stop;
      }
    }
    for (Stop stop = receive(block); stop != null; stop = receive(block)) {
      if (wanted.test(stop)) {
        return stop;
      }
      kept.add(stop);
    }
    return null;
  }

  /** The first stop that is wanted. Null if the time runs out, or another stop comes first. */
  public @Nullable Stop takeWithin(Predicate<Stop> wanted, long nanos) {
    Stop stop = take(wanted, false);
    if (stop == null) {
      stop = noted(ptrace.waitForAny(nanos));
      if (stop != null && !wanted.test(stop)) {
        kept.add(stop);
        return null;
      }
    }
    return stop;
  }

  /** Waits until some thread has a stop to report. False if the time runs out first. */
  public boolean awaitAny(long nanos) {
    Stop stop = kept.isEmpty() ? noted(ptrace.waitForAny(nanos)) : null;
    if (stop != null) {
      kept.add(stop);
    }
    return !kept.isEmpty();
  }

  /** Whether a thread has a stop to report, without waiting and without taking it. */
  public boolean hasStop(Task task) {
    take(_ -> false, false);
    return kept.stream().anyMatch(stop -> stop.tid() == task.tid);
  }

  /** Returns when a thread that is in a call has a stop to report, or is asleep. */
  public void waitWhileRunning(Task task) {
    for (int polls = 1; !hasStop(task); polls++) {
      if (polls > POLLS_BEFORE_ASKING && "Rt".indexOf(Proc.state(task.process.pid, task.tid)) < 0) {
        return;
      }
      CorePinning.giveWay();
    }
  }

  /** A process's end and its exec are reported under its leader's id, even once that has gone. */
  private static boolean isOfProcess(Stop stop, Task task) {
    return task.tid == task.process.pid
        && (stop.reason() == Stop.Reason.ENDED || stop.reason() == Stop.Reason.EXECUTED);
  }

  private @Nullable Stop receive(boolean block) {
    return noted(ptrace.waitForAny(block));
  }

  private @Nullable Stop noted(@Nullable Stop stop) {
    if (stop == null || !stop.isDeath()) {
      return stop;
    }
    Task task = byTid.get(stop.tid());
    if (task != null) {
      task.state = Task.RunState.DYING;
    }
    if (stop.reason() == Stop.Reason.EXITING) {
      if (task != null && task.hasSpace()) {
        task.writesAtExit = RobustList.writesAtExit(task);
      }
      try {
        if (task != null && task.inCache) {
          task.registersAtExit = ptrace.registers(task.tid);
        }
        ptrace.resume(stop.tid(), Ptrace.Resume.FREELY, 0);
      } catch (Ptrace.Gone _) {
        // Killed again while it waited for us, so it has gone on by itself.
      }
    }
    return stop;
  }
}
