package dev.copal.dbt.kernel;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.Director;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.context.RegisterReader;
import dev.copal.dbt.context.TraceLog;
import dev.copal.dbt.guest.CorePinning;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.Rseq;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.linux.Dispatch;
import dev.copal.dbt.linux.Prctl;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.SignalInfo;
import dev.copal.dbt.linux.Stop;
import dev.copal.dbt.memory.MemoryCalls;
import dev.copal.instrument.Layout;
import dev.copal.instrument.Routines;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Register;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Takes a system call of the guest's from its entry to its exit, and logs it. Other threads may run
 * while the call blocks. The exceptions are calls that change mappings, threads or a whole set of
 * registers, since the others would see that change without our knowing when.
 */
public final class SyscallHandler {
  private static final int ARCH_SET_GS = 0x1001;
  private static final int ARCH_SET_FS = 0x1002;

  private final RecorderContext context;
  private final Ptrace ptrace;
  private final Tasks tasks;
  private final TraceLog log;
  private final SignalDelivery signals;
  private final SyscallReturns returns;
  private final Lifecycle lifecycle;
  private final MemoryCalls memory;
  private final CorePinning cores;
  private final SeccompFilters filters;
  private final QuickPermits quickPermits;
  private final DeferredReads reads;

  public SyscallHandler(
      RecorderContext context,
      SignalDelivery signals,
      SyscallReturns returns,
      Lifecycle lifecycle,
      MemoryCalls memory,
      CorePinning cores) {
    this.context = context;
    this.ptrace = context.ptrace();
    this.tasks = context.tasks();
    this.log = context.log();
    this.signals = signals;
    this.returns = returns;
    this.lifecycle = lifecycle;
    this.memory = memory;
    this.cores = cores;
    reads = new DeferredReads(context);
    filters = new SeccompFilters(context.sharedLog());
    quickPermits =
        new QuickPermits(
            context,
            memory::isMapped,
            context.tuning().quickCalls() && !context.direction().isActive());
  }

  /**
   * Starts the call of a thread that has left the cache at a {@code syscall} instruction.
   *
   * @param skipped whether the thread was resumed with PTRACE_SYSEMU. Its present stop then cannot
   *     become the call's entry, and it has to be taken to another.
   */
  public void enter(Task task, Block.Origin origin, Lifted instruction, boolean skipped) {
    Registers registers = task.registers();
    byte selector = UserDispatch.selectorFor(task, instruction.nextPc());
    boolean i386 = instruction.control() instanceof Control.Syscall syscall && syscall.i386();
    if (selector != Dispatch.ALLOW) {
      dispatch(task, origin, instruction, selector, syscallPc(i386));
      return;
    }
    GuestSyscall call =
        i386
            ? I386Calls.entered(task)
            : new GuestSyscall(
                task.pc(), registers.get(Register.RAX), registers.arguments(), task.space().memory);
    ReservedMemory.protectFrom(call);
    Director.Verdict verdict = context.direction().decide(task, call);
    if (verdict instanceof Director.Verdict.Wait) {
      return;
    }
    boolean pretended = call.number == Syscall.RSEQ && task.process.hadRseq;
    long refusal = DeniedSyscalls.errorFor(call);
    // A call that we answer ourselves never gets as far as a seccomp filter.
    if (refusal == 0
        && verdict instanceof Director.Verdict.Run
        && (skipped || i386)
        && !reachEntry(task, registers.copy(), syscallPc(i386), 0)) {
      return;
    }
    if (endsHistory(call)) {
      log.checkpoint(task);
    }
    log.readClock();
    log.remark(call.pc, call.entry);
    logInstruction(task, origin, instruction);
    task.call = call;
    task.expectsSyscall = true;
    Registers real = registers.copy();
    context.direction().entered(task, call, real);
    if (verdict instanceof Director.Verdict.Answer(long result, List<Change> notes)) {
      task.callTimer.start();
      returns.complete(task, result, notes);
      return;
    } else if (refusal != 0) {
      task.callTimer.start();
      returns.complete(task, pretended ? Rseq.pretend(task, call) : refusal, new ArrayList<>());
      return;
    }
    real.setSyscallNumber(call.entry.number());
    real.set(Register.RAX, Errno.ENOSYS);
    signals.throttle().entering(task, call);
    quickPermits.entering(task, call);
    memory.prepare(task, call, real);
    lifecycle.prepare(task, call, real);
    if (SeccompFilters.concern(call)) {
      filters.prepare(call, task.space().memory, real);
    } else if (call.isPrctl(Prctl.SET_SYSCALL_USER_DISPATCH)) {
      UserDispatch.prepare(call, real);
    }
    task.callTimer.start();
    run(task, real);
  }

  /** Call it as the recording ends, for whatever reason. */
  public void finish() {
    reads.recall();
  }

  public QuickPermits quickPermits() {
    return quickPermits;
  }

  /** Logs what the kernel has done to memory unannounced, before a thread gets to see it. */
  public void beforeTurn(Task task) {
    memory.beforeTurn(task);
  }

  /** Lets the kernel decide what becomes of a call that a signal broke into. */
  public void continueInterrupted(Task task) {
    GuestSyscall call = Objects.requireNonNull(task.call);
    Registers real = task.registersToResume();
    // To restart the call the kernel moves the pc back by one syscall instruction, which has to be
    // ours.
    if (reachEntry(task, real, syscallPc(call.i386), Routines.SYSCALL_BYTES)) {
      real.setSyscallNumber(ptrace.registers(task.tid).syscallNumber());
      real.set(Register.RAX, Errno.ENOSYS);
      run(task, real);
    }
  }

  /** Handles a stop of a thread that is in a call. */
  public void stopped(Task task, Stop stop) {
    GuestSyscall call = Objects.requireNonNull(task.call);
    switch (stop.reason()) {
      case SYSCALL -> exited(task, call);
      case CLONED -> {
        boolean parentWaits = lifecycle.cloned(task, call);
        ptrace.resume(task.tid, Ptrace.Resume.TO_SYSCALL, 0);
        if (!parentWaits) {
          stopped(task, tasks.await(task));
        }
      }
      case EXECUTED -> lifecycle.executed(task);
      default -> ptrace.resume(task.tid, Ptrace.Resume.TO_SYSCALL, 0);
    }
  }

  private static long syscallPc(boolean i386) {
    return i386 ? Routines.I386_SYSCALL : Routines.SYSCALL;
  }

  /** Takes a thread past the instruction that makes a call. */
  private void logInstruction(Task task, Block.Origin origin, Lifted instruction) {
    Registers registers = task.registers();
    registers.setPc(instruction.nextPc());
    if (instruction.control() instanceof Control.Syscall syscall && !syscall.i386()) {
      registers.set(Register.RCX, instruction.nextPc());
      registers.set(Register.R11, registers.flags());
    }
    long[] slots = RegisterReader.general(registers);
    log.append(
        context.translator().complete(origin, instruction, List.of(), slots, _ -> 0, _ -> 0));
  }

  /** Has the kernel turn a call into SIGSYS. The trace has the instruction, but no call. */
  private void dispatch(
      Task task, Block.Origin origin, Lifted instruction, byte selector, long syscallPc) {
    Registers real = task.registers().copy();
    real.setPc(syscallPc);
    ptrace.setRegisters(task.tid, real);
    context.sharedLog().set(Layout.DISPATCH_SELECTOR, selector);
    Stop stop;
    try {
      do {
        ptrace.resume(task.tid, Ptrace.Resume.TO_SKIPPED_SYSCALL, 0);
        stop = tasks.await(task);
      } while (stop.reason() == Stop.Reason.TRAPPED);
    } finally {
      context.sharedLog().set(Layout.DISPATCH_SELECTOR, Dispatch.ALLOW);
    }
    if (stop.reason() == Stop.Reason.GROUP_STOP) {
      signals.stop(task, stop);
      return;
    }
    SignalInfo signal = ptrace.signalInfo(task.tid);
    if (signal.isDispatchedCall()) {
      logInstruction(task, origin, instruction);
      signal.setAddress(task.pc());
    }
    signals.deliver(task, signal, List.of());
  }

  /**
   * Runs a thread into one of our instructions that make a call. False if a signal came first.
   *
   * @param past how far after that instruction the thread starts
   */
  private boolean reachEntry(Task task, Registers real, long syscallPc, int past) {
    real.setPc(syscallPc + past);
    context.sharedLog().set(Layout.NATIVE_PC, task.pc() + Routines.SYSCALL_BYTES - past);
    ptrace.setRegisters(task.tid, real);
    int requeued = 0;
    while (true) {
      ptrace.resume(task.tid, Ptrace.Resume.TO_SYSCALL, requeued);
      requeued = 0;
      Stop stop = tasks.await(task);
      if (stop.reason() == Stop.Reason.SIGNAL) {
        SignalInfo signal = ptrace.signalInfo(task.tid);
        // Nothing here would unblock it if we died, so a thread that must survive gets no respite.
        if (task.call != null
            || ptrace.traceesSurvive()
            || !signals.throttle().defers(task, signal)) {
          signals.deliver(task, signal, List.of());
          return false;
        }
        requeued = signal.number();
      } else if (stop.reason() == Stop.Reason.GROUP_STOP) {
        signals.stop(task, stop);
        return false;
      } else if (stop.reason() == Stop.Reason.SYSCALL
          && ptrace.registers(task.tid).pc() != syscallPc) {
        return true;
      }
    }
  }

  /** From the entry stop, until the call returns or blocks. */
  private void run(Task task, Registers real) {
    GuestSyscall call = Objects.requireNonNull(task.call);
    log.keepRegistersIfNeeded(task);
    reads.entering(task, call, real);
    real.setPc(task.pc());
    ptrace.setRegisters(task.tid, real);
    ptrace.resume(task.tid, Ptrace.Resume.TO_SYSCALL, 0);
    task.state = Task.RunState.IN_SYSCALL;
    if (isExclusive(call)) {
      // After an exec, the thread reports under its process's id.
      int pid = task.process.pid;
      Stop stop =
          tasks.awaitUnlessAsleep(
              task,
              s -> s.tid() == task.tid || (s.tid() == pid && s.reason() == Stop.Reason.EXECUTED));
      if (stop != null) {
        stopped(task, stop);
      } else {
        // It may be waiting for one of the others, such as the supervisor of its seccomp filter.
        call.overlapped = task.process.threads.size() > 1;
      }
    } else if (!tasks.isAlone()) {
      tasks.waitWhileRunning(task);
    }
  }

  private void exited(Task task, GuestSyscall call) {
    task.callTimer.returned();
    quickPermits.revokeFor(call);
    Registers after = ptrace.registers(task.tid);
    long result = MemoryLocks.corrected(context, task, call, reads.returned(task, call, after));
    task.state = Task.RunState.READY;
    // Should the recording fail from here on, the thread goes on with this result.
    call.interruptedResult = result;
    call.restartNumber = Registers.NO_SYSCALL;
    if (SeccompFilters.trapped(task, call, result)) {
      task.call = null;
      log.step(task, call.pc, List.of(new Change.SyscallReturn(task.tid, Errno.ENOSYS, true)));
      return;
    } else if (call.number == Syscall.RT_SIGRETURN) {
      task.setRegisters(after);
      task.call = null;
      Change restored = new Change.RegistersSet(context.registers().all(task), false);
      log.step(task, call.pc, List.of(restored, new Change.SyscallReturn(task.tid, result, true)));
      return;
    }
    SyscallReturns.noteWrites(task, call, result);
    lifecycle.returned(task, call, result);
    call.restartIsOurs = result == Errno.EINTR && failsForIgnoredSignals(call.number);
    if (Errno.isRestart(result) || call.restartIsOurs) {
      call.interruptedResult = call.restartIsOurs ? Errno.ERESTARTNOHAND : result;
      call.restartNumber = after.syscallNumber();
      return;
    }
    log.resume(task);
    List<Change> changes = new ArrayList<>();
    if (task.unsettled) {
      FoundThread.settle(context, task, changes);
    }
    if (call.overlapped) {
      changes.add(
          new Change.Warning(
              call.entry.name()
                  + " blocked, so other threads may have seen its effect before it returned"));
    }
    cores.returned(task, call, result);
    context.notes().returned(task, call, result, changes);
    if (call.number == Syscall.MMAP) {
      context.clock().without(() -> memory.returned(task, call, result, changes));
    } else {
      memory.returned(task, call, result, changes);
    }
    if (call.number == Syscall.ARCH_PRCTL && result == 0) {
      setBase(task, call, after, changes);
    } else if (SeccompFilters.concern(call)) {
      filters.returned(task, call, result);
    } else if (call.isPrctl(Prctl.SET_SYSCALL_USER_DISPATCH)) {
      UserDispatch.returned(task, call, result);
    }
    returns.complete(task, context.direction().returned(task, call, result), changes);
  }

  private static void setBase(Task task, GuestSyscall call, Registers after, List<Change> changes) {
    if (call.intArgument(0) == ARCH_SET_FS) {
      changes.add(new Change.RegisterWrite(Register.FS_BASE, after.fsBase()));
    } else if (call.intArgument(0) == ARCH_SET_GS) {
      changes.add(new Change.RegisterWrite(Register.GS_BASE, after.gsBase()));
    }
    task.setRegisters(after);
  }

  /**
   * Changes the registers of a thread that runs natively so that a call restarts, if it failed with
   * EINTR only because it is traced. A handler that is about to run still makes it fail. Returns
   * whether the registers changed.
   */
  public static boolean restartIfWoken(Registers registers) {
    int number = (int) registers.syscallNumber();
    boolean woken =
        registers.get(Register.RAX) == Errno.EINTR
            && failsForIgnoredSignals(registers.is64Bit() ? number : I386Calls.equivalent(number));
    if (woken) {
      registers.set(Register.RAX, Errno.ERESTARTNOHAND);
    }
    return woken;
  }

  private static boolean endsHistory(GuestSyscall call) {
    return switch (call.number) {
      case Syscall.EXIT,
          Syscall.EXIT_GROUP,
          Syscall.EXECVE,
          Syscall.EXECVEAT,
          Syscall.RT_SIGRETURN ->
          true;
      default -> false;
    };
  }

  private static boolean isExclusive(GuestSyscall call) {
    return endsHistory(call)
        || Lifecycle.clones(call)
        || MemoryCalls.changesMappings(call)
        || CorePinning.concerns(call)
        || SeccompFilters.concern(call)
        || call.isPrctl(Prctl.SET_SYSCALL_USER_DISPATCH);
  }

  /**
   * Under ptrace even an ignored signal wakes a call. Most are then restarted by the kernel, but
   * these fail instead.
   */
  private static boolean failsForIgnoredSignals(int number) {
    return switch (number) {
      case Syscall.EPOLL_WAIT,
          Syscall.EPOLL_PWAIT,
          Syscall.EPOLL_PWAIT2,
          Syscall.RT_SIGTIMEDWAIT,
          Syscall.SEMOP,
          Syscall.SEMTIMEDOP,
          Syscall.IO_GETEVENTS,
          Syscall.ACCEPT,
          Syscall.ACCEPT4,
          Syscall.READ,
          Syscall.READV,
          Syscall.WRITE,
          Syscall.WRITEV,
          Syscall.RECVFROM,
          Syscall.RECVMSG,
          Syscall.RECVMMSG,
          Syscall.SENDTO,
          Syscall.SENDMSG,
          Syscall.SENDMMSG ->
          true;
      default -> false;
    };
  }
}
