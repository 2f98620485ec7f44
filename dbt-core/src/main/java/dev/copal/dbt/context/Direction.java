package dev.copal.dbt.context;

import dev.copal.dbt.Director;
import dev.copal.dbt.Director.Verdict;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.linux.Limits;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.SignalInfo;
import dev.copal.trace.model.Change;
import dev.copal.x86.HardwareReading;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Carries out what a {@link Director} decides. Without one, nothing here has any effect. */
public final class Direction {
  /** No core file is this small, and the kernel takes it to forbid piping one to a program too. */
  private static final long NO_CORE_DUMPS = 1;

  private final @Nullable Director director;
  private final Ptrace ptrace;
  private final Tasks tasks;
  private final Map<Task, DirectedTask> threads = new LinkedHashMap<>();

  /** The thread whose turn was ended by something that the director never hears of. */
  private @Nullable DirectedTask interrupted;

  /** Whether the director knows why the present turn ends. */
  private boolean accounted;

  public Direction(@Nullable Director director, Ptrace ptrace, Tasks tasks) {
    this.director = director;
    this.ptrace = ptrace;
    this.tasks = tasks;
  }

  public boolean isActive() {
    return director != null;
  }

  public void loaded(int object, String name, Path readable) {
    if (director != null) {
      director.loaded(object, name, readable);
    }
  }

  /** Adds to the first step of a new thread. */
  public void started(Task child, Task parent, List<Change> changes) {
    if (director != null) {
      director.started(of(child), of(parent));
      of(child).noteWrites(changes);
    }
  }

  /** Adds to the step of an exec. */
  public void executed(Task task, List<Change> changes) {
    if (director == null) {
      return;
    }
    if (task.process.unrecorded != null) {
      // It would run natively, out of the director's reach.
      throw new RecordingFailure(
          "cannot replay %s: %s"
              .formatted(task.process.executable.decode(), task.process.unrecorded));
    }
    Limits.setSoft(task.tid, Limits.CORE, NO_CORE_DUMPS);
    director.executed(of(task));
    of(task).noteWrites(changes);
  }

  /** What becomes of a call. A signal may still come before it starts: the verdict then stands. */
  public Verdict decide(Task task, GuestSyscall call) {
    if (director == null) {
      return new Verdict.Run(call.arguments);
    } else if (call.i386) {
      throw new RecordingFailure("cannot replay a system call that is made by int 0x80");
    }
    accounted = true;
    DirectedTask thread = of(task);
    Verdict verdict = thread.verdict != null ? thread.verdict : director.call(thread, call.entry);
    if (verdict instanceof Verdict.Run(long[] arguments)) {
      thread.verdict = verdict;
      System.arraycopy(arguments, 0, call.arguments, 0, arguments.length);
    }
    call.written.addAll(thread.takeWrites());
    return verdict;
  }

  /** A call has started. Unless it is answered, the kernel is about to get {@code real}. */
  public void entered(Task task, GuestSyscall call, Registers real) {
    if (director != null) {
      of(task).verdict = null;
      real.setArguments(call.arguments);
    }
  }

  /** The result that the guest gets of a call that has run. */
  public long returned(Task task, GuestSyscall call, long result) {
    if (director == null) {
      return result;
    }
    long given = director.returned(of(task), result);
    call.written.addAll(of(task).takeWrites());
    return given;
  }

  /** Whether a signal is kept from the guest, as the SIGCHLD for a real child's end must be. */
  public boolean withholds(Task task, SignalInfo signal) {
    if (director == null || signal.isFault()) {
      return false;
    } else if (of(task).takeRaised(signal)) {
      accounted = true;
      return false;
    }
    interrupted = of(task);
    return true;
  }

  /** Before the frame of a handler is logged. */
  public void enteredHandler(Task task, long frame) {
    if (director != null) {
      of(task).restoreMaskIn(frame);
    }
  }

  public boolean stopsAt(int object, long offset) {
    return director != null && director.stopsAt(object, offset);
  }

  public boolean stopsAfter(HardwareReading reading, int object, long nextPc) {
    return director != null && director.stopsAfter(reading, object, nextPc);
  }

  /**
   * For a thread that is ready again after its turn. Returns what the director did to its
   * registers.
   *
   * @param atStop whether it is where it stops, which the return from a handler can bring it to
   */
  public List<Change> turnEnded(Task task, boolean atStop) {
    if (director != null && (atStop || !accounted) && interrupted == null && task.call == null) {
      director.paused(of(task));
    }
    return of(task).takeRegisterWrites();
  }

  /** The thread that runs next. If the director ends the run, it is one that is dying. */
  public Task next() {
    Director active = Objects.requireNonNull(director);
    forgetEnded(active);
    DirectedTask chosen = interrupted;
    interrupted = null;
    accounted = false;
    if (chosen == null || !chosen.isReady()) {
      chosen = threads.values().stream().filter(DirectedTask::isInRestart).findFirst().orElse(null);
    }
    chosen = chosen != null ? chosen : (DirectedTask) active.next();
    if (chosen == null) {
      threads.values().forEach(DirectedTask::killProcess);
      return tasks.all().iterator().next();
    }
    return chosen.task;
  }

  private void forgetEnded(Director active) {
    for (DirectedTask thread : List.copyOf(threads.values())) {
      Task task = thread.task;
      if (!task.equals(tasks.get(task.tid))) {
        threads.remove(task);
        active.ended(thread, task.process.end == null ? 0 : task.process.end.fatalSignal());
      }
    }
  }

  private DirectedTask of(Task task) {
    return threads.computeIfAbsent(task, _ -> new DirectedTask(task, ptrace));
  }
}
