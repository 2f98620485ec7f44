package dev.copal.dbt.window;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.CodeCache;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.Rseq;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.kernel.FoundThread;
import dev.copal.dbt.kernel.Lifecycle;
import dev.copal.dbt.kernel.SignalDelivery;
import dev.copal.dbt.kernel.UnrecordedThreads;
import dev.copal.dbt.kernel.UserDispatch;
import dev.copal.dbt.linux.Prctl;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.Stop;
import dev.copal.dbt.memory.FoundMappings;
import dev.copal.dbt.memory.ObjectStore;
import dev.copal.dbt.memory.Openings;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.MappingTable;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timed;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Starts to record threads that have run natively until now. It maps the recorder's memory into
 * their processes, and logs their whole state as the opening of the trace.
 */
public final class Adoption {
  private final RecorderContext context;
  private final Ptrace ptrace;
  private final FoundMappings mappings;
  private final Lifecycle lifecycle;
  private final Openings openings;
  private final SignalDelivery signals;
  private final List<Change> warnings = new ArrayList<>();

  public Adoption(
      RecorderContext context,
      ObjectStore objects,
      Lifecycle lifecycle,
      Openings openings,
      SignalDelivery signals) {
    this.context = context;
    this.ptrace = context.ptrace();
    this.mappings = new FoundMappings(context, objects, warnings);
    this.lifecycle = lifecycle;
    this.openings = openings;
    this.signals = signals;
  }

  /** Takes all of the guest's threads. If that fails, they are fit for a {@link Release}. */
  public void adopt(List<NativeRun.Halted> threads) {
    threads.forEach(this::takeRegisters);
    try {
      takeIn(threads);
      tickIfAllWait(threads);
    } catch (RuntimeException | OutOfMemoryError failure) {
      letGo(threads);
      throw failure;
    }
    for (NativeRun.Halted thread : threads) {
      Task task = thread.task();
      boolean stopped = isStopped(thread);
      if (task.process.unrecorded != null) {
        if (stopped) {
          ptrace.interrupt(task.tid); // It then reports its group stop again.
        }
        UnrecordedThreads.resume(ptrace, task, 0);
      } else if (isInVfork(thread)) {
        awaitChild(task);
      } else if (task.call != null || stopped) {
        signals.stopBeforeSignals(task);
      }
    }
  }

  /** Makes the threads fit for a {@link Release}, without a window. */
  public void abandon(List<NativeRun.Halted> threads) {
    threads.forEach(this::takeRegisters);
    letGo(threads);
  }

  private void letGo(List<NativeRun.Halted> threads) {
    threads.forEach(thread -> thread.space().unpatch(thread.task()));
    Set<NativeSpace> cleaned = new HashSet<>();
    for (NativeRun.Halted thread : threads) {
      Task task = thread.task();
      boolean adopted = task.hasSpace() && task.space().attached;
      if (!adopted
          && task.process.unrecorded == null
          && !isInVfork(thread)
          && cleaned.add(thread.space())) {
        unmapOurs(task, thread.space());
      }
    }
    for (NativeRun.Halted thread : threads) {
      if (thread.task().process.unrecorded != null) {
        UnrecordedThreads.resume(ptrace, thread.task(), 0);
      } else if (isInVfork(thread)) {
        awaitChild(thread.task());
      }
    }
  }

  private void unmapOurs(Task task, NativeSpace space) {
    try {
      ptrace.setRegisters(task.tid, task.registersToResume());
      try (Injector injector = Injector.borrowing(ptrace, context.tasks(), task, space.memory)) {
        space.unmapTrampolines(injector);
        injector.detachAll();
      }
    } catch (Ptrace.Gone _) {
      // It was killed, and the other processes must still be seen to.
    }
  }

  private void awaitChild(Task task) {
    task.state = Task.RunState.IN_SYSCALL;
    ptrace.resume(task.tid, Ptrace.Resume.TO_SYSCALL, 0);
  }

  private void takeIn(List<NativeRun.Halted> threads) {
    openings.begin();
    Map<NativeSpace, AddressSpace> spaces = new HashMap<>();
    for (NativeRun.Halted thread : threads) {
      Task task = thread.task();
      if (task.process.unrecorded != null) {
        task.moveTo(spaces.computeIfAbsent(thread.space(), _ -> unknownSpace(thread)));
      } else if (!isInVfork(thread)) {
        task.moveTo(spaces.computeIfAbsent(thread.space(), _ -> adoptSpace(thread)));
        UserDispatch.adopt(ptrace, task);
        settle(task);
      }
    }
    for (NativeRun.Halted thread : threads) {
      if (!thread.task().hasSpace()) {
        AddressSpace space = spaces.get(thread.space());
        if (space == null) {
          throw new RecordingFailure("a process is waiting for a child that has its own memory");
        }
        thread.task().moveTo(space);
        UserDispatch.adopt(ptrace, thread.task());
      }
    }
    threads.forEach(thread -> context.log().keepRegisters(thread.task()));
    List<Task> tasks = threads.stream().map(NativeRun.Halted::task).toList();
    for (Timed found : openings.end(tasks, warnings)) {
      if (found.change() instanceof Change.Restored pages) {
        Task owner = Objects.requireNonNull(context.tasks().get(found.thread().tid()));
        owner.space().notes.copied.add(pages.start(), pages.end());
      }
    }
  }

  /** A program that hangs would leave a trace with no time at which to look at it. */
  private void tickIfAllWait(List<NativeRun.Halted> threads) {
    List<NativeRun.Halted> recorded =
        threads.stream().filter(thread -> thread.task().process.unrecorded == null).toList();
    if (!recorded.isEmpty()
        && recorded.stream().allMatch(thread -> thread.task().call != null || isStopped(thread))) {
      Task first = recorded.getFirst().task();
      context.log().step(first, first.pc(), List.of(new Change.SwitchedOut()));
    }
  }

  private static boolean isStopped(NativeRun.Halted thread) {
    return thread.stop().reason() == Stop.Reason.GROUP_STOP;
  }

  private AddressSpace unknownSpace(NativeRun.Halted thread) {
    thread.space().memory.close();
    warnings.add(lifecycle.notRecorded(thread.task().process));
    return AddressSpace.unknown(lifecycle.nextSpaceId());
  }

  private void settle(Task task) {
    List<Change> changes = new ArrayList<>();
    FoundThread.settle(context, task, changes);
    changes.stream().filter(Change.Warning.class::isInstance).forEach(warnings::add);
  }

  private static boolean isInVfork(NativeRun.Halted thread) {
    return thread.stop().reason() == Stop.Reason.CLONED;
  }

  private void takeRegisters(NativeRun.Halted thread) {
    Task task = thread.task();
    Registers registers = thread.registers();
    GuestMemory memory = thread.space().memory;
    ptrace.stopAtExit(task.tid, true);
    if (task.process.unrecorded != null) {
      if (!isInVfork(thread)) {
        ptrace.setRegisters(task.tid, registers);
      }
      task.setRegisters(registers);
      return;
    }
    task.unsettled = true;
    task.filtersSyscalls = Proc.seccompFilters(task.tid) > 0;
    task.rseq = Rseq.of(ptrace, task.tid);
    if (task.rseq != null) {
      task.process.hadRseq = true;
      task.rseq.abort(registers, memory);
    }
    long result = registers.get(Register.RAX);
    if (isInVfork(thread) || (registers.syscallNumber() >= 0 && Errno.isRestart(result))) {
      GuestSyscall call = thread.space().callAt(registers, thread.callNumber());
      call.interruptedResult = result;
      call.restartNumber = registers.syscallNumber();
      task.call = call;
      registers.set(Register.RAX, thread.callNumber());
    }
    task.setRegisters(registers);
    if (ptrace.traceesSurvive() && !isInVfork(thread)) {
      // It may have been taken out of a trampoline, which is about to go.
      ptrace.setRegisters(task.tid, task.registersToResume());
    }
  }

  private AddressSpace adoptSpace(NativeRun.Halted thread) {
    Task task = thread.task();
    NativeSpace was = thread.space();
    CodeCache cache = context.codeCaches().take(task.process.executable);
    AddressSpace space =
        new AddressSpace(lifecycle.nextSpaceId(), was.memory, new MappingTable(), cache);
    task.moveTo(space);
    ptrace.setRegisters(task.tid, task.registersToResume());
    boolean hidden = Proc.maps(task.tid).isEmpty();
    try (Injector injector = Injector.borrowing(ptrace, context.tasks(), task, was.memory)) {
      // A trampoline must not be reached while its counters are gone.
      was.unpatch(task);
      injector.detachAll();
      injector.attachAll(context.sharedLog(), cache);
    }
    space.attached = true;
    try (Injector injector = context.injector(task)) {
      if (hidden) {
        injector.call(Syscall.PRCTL, Prctl.SET_DUMPABLE, 1);
      }
      was.unmapTrampolines(injector);
      space.heapEnd = injector.call(Syscall.BRK, 0);
      mappings.takeIn(task);
      if (hidden) {
        injector.call(Syscall.PRCTL, Prctl.SET_DUMPABLE, 0);
      }
    }
    return space;
  }
}
