package dev.copal.dbt.window;

import dev.copal.base.linux.Signals;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.Window;
import dev.copal.dbt.context.Tracer;
import dev.copal.dbt.guest.CloneFlags;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.kernel.SyscallHandler;
import dev.copal.dbt.launch.JobControl;
import dev.copal.dbt.launch.WindowSwitch;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.SignalInfo;
import dev.copal.dbt.linux.Stop;
import dev.copal.dbt.memory.ProgramImage;
import dev.copal.instrument.Layout;
import dev.copal.instrument.Routines;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Lets the guest run natively until a window opens. Threads stop only to clone, exec, exit or take
 * a signal. The parent of a vfork is kept at its stop meanwhile, where its registers can be read. A
 * young process also stops at system calls: see {@link FilterWatch}.
 */
public final class NativeRun {
  /**
   * A thread that is stopped for good.
   *
   * @param stop a vfork, a group stop, or any other on its way back to the program
   * @param callNumber of the system call that it is in, if any, even once the kernel restarts it
   */
  public record Halted(
      Task task, NativeSpace space, Stop stop, Registers registers, long callNumber) {}

  private final Tracer context;
  private final FilterWatch filters;
  private final WaitingThreads waiting;
  private final Newcomers newcomers;
  private final Ptrace ptrace;
  private final Tasks tasks;
  private final JobControl jobControl;
  private final @Nullable CallWatch watch;
  private final Map<Task, NativeSpace> spaces = new HashMap<>();
  private final InterruptedCalls interruptedCalls = new InterruptedCalls();
  private final Map<Task, Task> vforkParents = new HashMap<>();
  private final Map<Task, Halted> halted = new LinkedHashMap<>();

  private final boolean atOnce;
  private boolean halting;
  private @Nullable Task opener;

  public NativeRun(Tracer context, JobControl jobControl, Window.Start start) {
    this.context = context;
    this.jobControl = jobControl;
    filters = new FilterWatch(context);
    waiting = new WaitingThreads(context);
    newcomers = new Newcomers(context);
    ptrace = context.ptrace();
    tasks = context.tasks();
    atOnce = start instanceof Window.Start.AtOnce;
    watch =
        switch (start) {
          case Window.Start.AtCall call ->
              new CallWatch(context, call.function(), call.number(), null);
          case Window.Start.EachCall each ->
              new CallWatch(context, each.function(), 1, each.only());
          case Window.Start.AtOnce _, Window.Start.AtSignal _ -> null;
        };
  }

  /** Lets the first thread go. Throws if there is no point in that. */
  public void start(Task first) {
    if (watch != null) {
      watch.begin();
    }
    programStarted(first);
    ProgramImage.requireRecorded(first.process);
    RecordingFailure failure = failure();
    if (failure != null) {
      throw failure;
    }
    resume(first, 0);
  }

  /**
   * Takes threads that have been attached to, or recorded. Each must be on its way to a stop,
   * before which it runs no instruction.
   */
  public void takeOver() {
    spaces.clear();
    halted.clear();
    vforkParents.clear();
    interruptedCalls.takeOver(tasks.all());
    opener = null;
    halting = atOnce;
    newcomers.takeAll().forEach(this::moveTo);
    if (watch != null) {
      watch.begin();
    }
  }

  /** Returns every thread once the window opens, first the one that opened it; or else none. */
  public List<Halted> run() {
    while (!tasks.all().isEmpty() && !(halting && allHalted())) {
      jobControl.killIfRequested(tasks);
      jobControl.idle(tasks, () -> {});
      if (!halting && newcomers.haveBegun()) {
        jobControl.windows.startClock(System::nanoTime);
      }
      // A new thread may report before its parent has.
      Predicate<Stop> known = each -> tasks.get(each.tid()) != null;
      if (!halting && isHaltingDue()) {
        haltOthers(null);
        continue;
      }
      boolean polls = !halting && (watch != null || jobControl.windows.isListening());
      if (polls && watch != null) {
        waiting.interruptOne(spaces);
      }
      Stop stop =
          polls
              ? tasks.takeWithin(known, Math.min(waiting.pauseNanos(), WindowSwitch.POLL_NANOS))
              : tasks.take(known, true);
      if (stop == null && polls) {
        continue;
      }
      Task task = stop == null ? null : tasks.get(stop.tid());
      if (stop == null || task == null) {
        throw new RecordingFailure("lost track of the program's threads");
      }
      try {
        report(task, stop);
      } catch (Ptrace.Gone _) {
        halted.remove(task);
      }
      tasks.takeNew();
    }
    for (Task leader : List.copyOf(tasks.all())) {
      if (!halted.containsKey(leader)) {
        forget(leader);
      }
    }
    return halted.values().stream()
        .sorted(Comparator.comparing(each -> !each.task().equals(opener)))
        .toList();
  }

  private boolean isHaltingDue() {
    return jobControl.windows.isOpeningDue() || !jobControl.windows.stoppedBy().isEmpty();
  }

  /** Whether the threads were stopped at a call of the function, by the first of them. */
  public boolean isAtCall() {
    return opener != null && watch != null;
  }

  /** Why the threads were stopped, if it was not for the window to open. */
  public @Nullable RecordingFailure failure() {
    return watch == null ? null : watch.failure;
  }

  public long calls() {
    return watch == null ? 0 : watch.counter.calls();
  }

  private void report(Task task, Stop stop) {
    halted.remove(task);
    waiting.reported(task);
    switch (stop.reason()) {
      case EXITING -> releaseVforkParent(task);
      case ENDED -> ended(task, stop);
      case CLONED -> cloned(task, stop);
      case EXECUTED -> executed(task);
      case SYSCALL -> {
        if (!newcomers.contains(task)) {
          filters.stopped(task, spaceOf(task));
        }
        resume(task, 0);
      }
      default -> stopped(task, stop);
    }
  }

  private void stopped(Task task, Stop stop) {
    NativeSpace space = spaceOf(task);
    task.state = Task.RunState.READY;
    if (stop.reason() != Stop.Reason.SIGNAL && newcomers.remove(task) && welcome(task, space)) {
      return;
    }
    Registers registers = ptrace.registers(task.tid);
    long pc = registers.pc();
    waiting.seen(task, space, registers);
    boolean changed = restartIfWoken(task, registers);
    if (stop.reason() == Stop.Reason.SIGNAL) {
      task.heldSignals.add(ptrace.signalInfo(task.tid));
    }
    boolean opens =
        watch != null
            && !newcomers.contains(task)
            && (halting || stop.reason() != Stop.Reason.GROUP_STOP)
            && watch.stopped(task, space, registers, halting);
    for (SignalInfo signal : List.copyOf(task.heldSignals)) {
      jobControl.seen(signal.number());
      boolean withheld = jobControl.withholds(task, signal);
      opens |= jobControl.windows.isOpeningDue();
      // A fault comes again when its instruction does.
      if (withheld || ((halting || opens) && signal.isFault() && signal.number() != Signals.TRAP)) {
        task.heldSignals.remove(signal);
      }
    }
    if (opens && !halting) {
      opener = task;
      haltOthers(task);
    }
    if (halting && !newcomers.contains(task)) {
      halt(task, stop, registers);
    } else if (stop.reason() == Stop.Reason.GROUP_STOP) {
      if (changed) {
        ptrace.setRegisters(task.tid, registers);
      }
      ptrace.resume(task.tid, Ptrace.Resume.LISTEN, 0);
      task.state = Task.RunState.STOPPED;
      jobControl.stopped(task, stop.signal());
    } else {
      if (changed || pc != registers.pc()) {
        ptrace.setRegisters(task.tid, registers);
      }
      resumeWithSignal(task, pc == registers.pc());
    }
  }

  /** Returns whether the newcomer has been sent on to another stop. */
  private boolean welcome(Task task, NativeSpace space) {
    Registers registers = ptrace.registers(task.tid);
    if (restartIfWoken(task, registers)) {
      ptrace.setRegisters(task.tid, registers);
    }
    if (!newcomers.welcome(task, space, registers, halting ? null : watch)) {
      return false;
    } else if (failure() != null && !halting) {
      haltOthers(task);
    }
    ptrace.interrupt(task.tid);
    ptrace.resume(task.tid, Ptrace.Resume.FREELY, 0);
    return true;
  }

  /** Being traced, a call is woken even by an ignored signal, and some would then fail. */
  private boolean restartIfWoken(Task task, Registers registers) {
    interruptedCalls.note(task, registers.syscallNumber());
    return SyscallHandler.restartIfWoken(registers);
  }

  /** One signal can be passed on. Any more came around a stop of ours, and are sent again. */
  private void resumeWithSignal(Task task, boolean unmoved) {
    SignalInfo signal = task.heldSignals.poll();
    if (signal != null && !unmoved) {
      ptrace.setSignalInfo(task.tid, signal);
    }
    task.sendHeldSignalsAgain();
    resume(task, signal == null ? 0 : signal.number());
  }

  private void cloned(Task parent, Stop stop) {
    Registers registers = ptrace.registers(parent.tid);
    NativeSpace space = spaceOf(parent);
    int tid = ptrace.eventTid(parent.tid);
    boolean recorded = parent.process.unrecorded == null;
    long flags;
    if (recorded) {
      GuestSyscall call = space.callAt(registers, registers.syscallNumber());
      flags = CloneFlags.of(call.number, call.arguments[0], space.memory);
    } else {
      flags = CloneFlags.observed(stop, parent.process.pid, tid);
    }
    Task child = tasks.add(parent.child(tid, (flags & CloneFlags.THREAD) != 0));
    if (watch != null) {
      watch.counter.setContended(true);
    }
    boolean shares = (flags & CloneFlags.VM) != 0;
    moveTo(child, space);
    newcomers.cloned(parent, child);
    if (shares && (flags & CloneFlags.VFORK) == 0) {
      resume(parent, 0);
    }
    try {
      Stop first = tasks.await(child);
      // An exit stop is one more for each thread, and only a leader's end needs it.
      ptrace.stopAtExit(child.tid, child.tid == child.process.pid);
      if (!shares) {
        moveTo(child, space.fork(recorded ? openForked(child) : GuestMemory.unreadable()));
      }
      stopped(child, first);
    } catch (Ptrace.Gone _) {
      // Its end is reported next.
    }
    if ((flags & CloneFlags.VFORK) != 0) {
      vforkParents.put(child, parent);
      halted.put(parent, new Halted(parent, space, stop, registers, registers.syscallNumber()));
    } else if (!shares) {
      resume(parent, 0);
    }
    jobControl.processesChanged(tasks);
  }

  private GuestMemory openForked(Task child) {
    GuestMemory opened = GuestMemory.open(child.tid);
    if (opened != null) {
      return opened;
    }
    Registers registers = ptrace.registers(child.tid);
    try (Injector injector =
        new Injector(ptrace, tasks, child, registers.pc() - Routines.SYSCALL_BYTES)) {
      opened = injector.openNonDumpable();
    }
    ptrace.setRegisters(child.tid, registers);
    return opened;
  }

  /** Whichever thread called it, it reports as the leader. */
  private void executed(Task leader) {
    for (Task other : List.copyOf(leader.process.threads)) {
      releaseVforkParent(other);
      if (!other.equals(leader)) {
        forget(other);
      }
    }
    leader.state = Task.RunState.READY;
    newcomers.remove(leader);
    leader.dispatch = null;
    ptrace.stopAtExit(leader.tid, true);
    ptrace.resume(leader.tid, Ptrace.Resume.TO_SYSCALL, 0);
    tasks.await(leader);
    programStarted(leader);
    resume(leader, 0);
  }

  private void programStarted(Task task) {
    NativeSpace space = new NativeSpace(ProgramImage.identify(task, ptrace.registers(task.tid)));
    moveTo(task, space);
    waiting.seen(task, space, ptrace.registers(task.tid));
    ProgramImage.attach(
        context,
        task,
        space.memory,
        injector -> injector.attach(context.sharedLog().shared, Layout.DATA, 0));
    if (watch != null && !halting && task.process.unrecorded == null) {
      watch.counter.setContended(!tasks.isAlone());
      watch.programStarted(task, space);
      if (watch.failure != null) {
        haltOthers(task);
      }
    }
    task.sendHeldSignalsAgain();
  }

  private void ended(Task task, Stop stop) {
    releaseVforkParent(task);
    forget(task);
    if (task.tid == task.process.pid) {
      List.copyOf(task.process.threads).forEach(this::forget);
      task.process.end = stop;
      jobControl.processesChanged(tasks);
    }
    if (watch != null) {
      watch.counter.setContended(tasks.all().size() > 1);
    }
  }

  private void releaseVforkParent(Task child) {
    Task parent = vforkParents.remove(child);
    if (parent != null && halted.remove(parent) != null) {
      try {
        resume(parent, 0);
      } catch (Ptrace.Gone _) {
        // Its end is reported next.
      }
    }
  }

  private void resume(Task task, int signal) {
    if (halting || newcomers.contains(task)) {
      ptrace.interrupt(task.tid);
    }
    boolean watched = filters.watches(task, spaceOf(task));
    ptrace.resume(task.tid, watched ? Ptrace.Resume.TO_SYSCALL : Ptrace.Resume.FREELY, signal);
  }

  private void haltOthers(@Nullable Task stopped) {
    halting = true;
    for (Task task : tasks.all()) {
      try {
        if (!task.equals(stopped) && !halted.containsKey(task)) {
          ptrace.interrupt(task.tid);
        }
      } catch (Ptrace.Gone _) {
        // Its end is reported next.
      }
    }
  }

  private void halt(Task task, Stop stop, Registers registers) {
    long call = interruptedCalls.numberOf(task, registers, spaceOf(task).memory);
    halted.put(task, new Halted(task, spaceOf(task), stop, registers, call));
  }

  /** A leader that has exited says no more while other threads live. */
  private boolean allHalted() {
    Predicate<Task> settled =
        task ->
            halted.containsKey(task)
                || (task.state == Task.RunState.DYING
                    && task.tid == task.process.pid
                    && task.process.threads.size() > 1);
    if (!tasks.all().stream().allMatch(settled)) {
      return false;
    }
    // The last to stop may have ended its process, and so have woken others to die.
    halted.keySet().removeIf(task -> !ptrace.isStopped(task.tid) || tasks.hasStop(task));
    return tasks.all().stream().allMatch(settled);
  }

  private NativeSpace spaceOf(Task task) {
    return Objects.requireNonNull(spaces.get(task));
  }

  private void moveTo(Task task, @Nullable NativeSpace space) {
    NativeSpace left = space == null ? spaces.remove(task) : spaces.put(task, space);
    if (space != null) {
      space.users++;
    }
    if (left != null && --left.users == 0) {
      left.memory.close();
    }
  }

  private void forget(Task task) {
    task.process.threads.remove(task);
    tasks.remove(task);
    halted.remove(task);
    interruptedCalls.forget(task);
    waiting.forget(task);
    newcomers.remove(task);
    moveTo(task, null);
  }
}
