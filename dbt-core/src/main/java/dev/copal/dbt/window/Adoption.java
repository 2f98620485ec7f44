package dev.copal.dbt.window;

import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.Call;
import dev.copal.dbt.guest.CodeCache;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.Rseq;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.kernel.FoundThread;
import dev.copal.dbt.kernel.Lifecycle;
import dev.copal.dbt.kernel.SignalDelivery;
import dev.copal.dbt.linux.Errno;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.Stop;
import dev.copal.dbt.machinery.Machinery;
import dev.copal.dbt.memory.FoundMappings;
import dev.copal.dbt.memory.ObjectStore;
import dev.copal.dbt.memory.Openings;
import dev.copal.dbt.syscalls.Syscall;
import dev.copal.instrument.Layout;
import dev.copal.instrument.Routines;
import dev.copal.trace.Change;
import dev.copal.trace.MappingTable;
import dev.copal.trace.Register;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Makes threads that ran natively into recorded ones, and logs the opening of the trace. */
public final class Adoption {

  private final Machinery machinery;
  private final Ptrace ptrace;
  private final FoundMappings mappings;
  private final Lifecycle lifecycle;
  private final Openings openings;
  private final SignalDelivery signals;
  private final List<Change> warnings = new ArrayList<>();

  public Adoption(
      Machinery machinery,
      ObjectStore objects,
      Lifecycle lifecycle,
      Openings openings,
      SignalDelivery signals) {
    this.machinery = machinery;
    this.ptrace = machinery.ptrace();
    this.mappings = new FoundMappings(machinery, objects, warnings);
    this.lifecycle = lifecycle;
    this.openings = openings;
    this.signals = signals;
  }

  /** Takes all of the guest's threads. */
  public void adopt(List<NativeRun.Halted> threads) {
    openings.begin();
    threads.forEach(this::takeRegisters);
    Map<NativeSpace, AddressSpace> spaces = new HashMap<>();
    for (NativeRun.Halted thread : threads) {
      if (!isInVfork(thread)) {
        thread.task().moveTo(spaces.computeIfAbsent(thread.space(), _ -> adoptSpace(thread)));
        settle(thread.task(), new ArrayList<>());
      }
    }
    for (NativeRun.Halted thread : threads) {
      if (isInVfork(thread)) {
        AddressSpace space = spaces.get(thread.space());
        if (space == null) {
          throw new RecordingFailure(
              "cannot open the window while a process waits for a child that has its own memory");
        }
        thread.task().moveTo(space);
        thread.task().unsettled = true;
      }
    }
    threads.forEach(thread -> machinery.log().keepRegisters(thread.task()));
    openings.end(threads.stream().map(NativeRun.Halted::task).toList(), warnings);
    for (NativeRun.Halted thread : threads) {
      Task task = thread.task();
      if (isInVfork(thread)) {
        task.state = Task.State.IN_SYSCALL;
        ptrace.resume(task.tid, Ptrace.Resume.TO_SYSCALL, 0);
      } else if (task.call != null || thread.stop().kind() == Stop.Kind.GROUP_STOP) {
        signals.stopBeforeSignals(task);
      }
    }
  }

  private void settle(Task task, List<Change> changes) {
    FoundThread.settle(machinery, task, changes);
    changes.stream().filter(Change.Warning.class::isInstance).forEach(warnings::add);
  }

  private static boolean isInVfork(NativeRun.Halted thread) {
    return thread.stop().kind() == Stop.Kind.CLONED;
  }

  private void takeRegisters(NativeRun.Halted thread) {
    Task task = thread.task();
    Registers registers = thread.registers();
    GuestMemory memory = thread.space().memory;
    ptrace.stopAtExit(task.tid, true);
    task.filtersSyscalls =
        !Proc.value(task.tid, "status", "Seccomp_filters")
            .equals(Proc.value((int) ProcessHandle.current().pid(), "status", "Seccomp_filters"));
    task.rseq = Rseq.of(ptrace, task.tid);
    if (task.rseq != null) {
      task.process.hadRseq = true;
      task.rseq.abort(registers, memory);
    }
    long result = registers.get(Register.RAX);
    if (isInVfork(thread) || (registers.syscallNumber() >= 0 && Errno.isRestart(result))) {
      Call call =
          new Call(
              registers.pc() - Routines.SYSCALL_BYTES,
              (int) thread.callNumber(),
              registers.arguments(),
              memory);
      call.interruptedResult = result;
      call.restartNumber = registers.syscallNumber();
      task.call = call;
      registers.set(Register.RAX, thread.callNumber());
    }
    task.setRegisters(registers);
  }

  private AddressSpace adoptSpace(NativeRun.Halted thread) {
    Task task = thread.task();
    NativeSpace was = thread.space();
    CodeCache cache = new CodeCache(machinery.tuning().cacheBytes());
    AddressSpace space =
        new AddressSpace(lifecycle.nextSpaceId(), was.memory, new MappingTable(), cache);
    task.moveTo(space);
    ptrace.setRegisters(task.tid, task.registers());
    boolean hidden = Proc.maps(task.tid).isEmpty();
    try (Injector injector = Injector.borrowing(ptrace, machinery.tasks(), task, was.memory)) {
      if (hidden) {
        injector.call(Syscall.PRCTL, Injector.PR_SET_DUMPABLE, 1);
      }
      injector.call(Syscall.SHMDT, Layout.DATA);
      injector.attachAll(machinery.shared(), cache);
    }
    try (Injector injector = machinery.injector(task)) {
      was.unpatch(task, injector);
      space.heapEnd = injector.call(Syscall.BRK, 0);
      mappings.takeIn(task);
      if (hidden) {
        injector.call(Syscall.PRCTL, Injector.PR_SET_DUMPABLE, 0);
      }
    }
    return space;
  }
}
