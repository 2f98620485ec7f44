package dev.copal.dbt.kernel;

import dev.copal.dbt.guest.Call;
import dev.copal.dbt.guest.Cores;
import dev.copal.dbt.guest.Rseq;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.linux.Errno;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.Stop;
import dev.copal.dbt.machinery.Machinery;
import dev.copal.dbt.machinery.RegisterReader;
import dev.copal.dbt.machinery.TraceLog;
import dev.copal.dbt.memory.MemoryCalls;
import dev.copal.dbt.syscalls.Syscall;
import dev.copal.dbt.syscalls.SyscallTable;
import dev.copal.instrument.Routines;
import dev.copal.trace.Block;
import dev.copal.trace.Change;
import dev.copal.trace.Register;
import dev.copal.x86.ir.Lifted;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Sees a system call through the kernel. Other threads may run while it blocks, unless it changes
 * what they would see without our knowing when: mappings, threads, or a whole set of registers.
 */
public final class SyscallHandler {
  private static final int PR_SET_SECCOMP = 22;
  private static final int ARCH_SET_GS = 0x1001;
  private static final int ARCH_SET_FS = 0x1002;
  private static final int ARCH_REQ_XCOMP_PERM = 0x1023;
  private static final int AMX_TILES = 18;

  private final Machinery machinery;
  private final Ptrace ptrace;
  private final Tasks tasks;
  private final TraceLog log;
  private final SignalDelivery signals;
  private final SyscallReturns returns;
  private final Lifecycle lifecycle;
  private final MemoryCalls memory;
  private final Cores cores;

  public SyscallHandler(
      Machinery machinery,
      SignalDelivery signals,
      SyscallReturns returns,
      Lifecycle lifecycle,
      MemoryCalls memory,
      Cores cores) {
    this.machinery = machinery;
    this.ptrace = machinery.ptrace();
    this.tasks = machinery.tasks();
    this.log = machinery.log();
    this.signals = signals;
    this.returns = returns;
    this.lifecycle = lifecycle;
    this.memory = memory;
    this.cores = cores;
  }

  /**
   * Starts the call of a thread that has left the cache at a {@code syscall} instruction.
   *
   * @param skipped whether the stop that it is in cannot become the call's entry
   */
  public void enter(Task task, Block.Origin origin, Lifted instruction, boolean skipped) {
    Registers registers = task.registers();
    if (skipped && !reachEntry(task, registers.copy(), Routines.SYSCALL)) {
      return;
    }
    long number = registers.get(Register.RAX);
    long[] arguments = registers.arguments();
    Call call = new Call(task.pc(), (int) number, arguments, task.space().memory);
    if (endsHistory(call)) {
      log.checkpoint(task);
    }
    registers.setPc(instruction.nextPc());
    registers.set(Register.RCX, instruction.nextPc());
    registers.set(Register.R11, registers.flags());
    log.remark(call.pc, new Change.SyscallEntry(number, SyscallTable.name(call.number), arguments));
    long[] slots = RegisterReader.general(registers);
    log.append(
        machinery.translator().complete(origin, instruction, List.of(), slots, _ -> 0, _ -> 0));
    task.call = call;
    task.expectsSyscall = true;
    if (call.number == Syscall.RSEQ && task.process.hadRseq) {
      returns.complete(task, Rseq.pretend(task, call), new ArrayList<>());
      return;
    }
    long refusal = refusal(call);
    if (refusal != 0) {
      returns.complete(task, refusal, new ArrayList<>());
      return;
    }
    Registers real = registers.copy();
    real.setSyscallNumber(number);
    real.set(Register.RAX, Errno.ENOSYS);
    memory.prepare(task, call, real);
    lifecycle.prepare(task, call, real);
    run(task, real);
  }

  /** Lets the kernel decide what becomes of a call that a signal broke into. */
  public void continueInterrupted(Task task) {
    Call call = Objects.requireNonNull(task.call);
    Registers real = task.registers().copy();
    real.set(Register.RAX, call.interruptedResult);
    real.setSyscallNumber(call.restartNumber);
    // To restart the call the kernel steps back by one syscall instruction, which has to be ours.
    if (reachEntry(task, real, Routines.SYSCALL + Routines.SYSCALL_BYTES)) {
      real.setSyscallNumber(ptrace.registers(task.tid).syscallNumber());
      real.set(Register.RAX, Errno.ENOSYS);
      run(task, real);
    }
  }

  /** Handles a stop of a thread that is in a call. */
  public void stopped(Task task, Stop stop) {
    Call call = Objects.requireNonNull(task.call);
    switch (stop.kind()) {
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

  /** Runs a thread into our {@code syscall} instruction. False if a signal came first. */
  private boolean reachEntry(Task task, Registers real, long pc) {
    real.setPc(pc);
    ptrace.setRegisters(task.tid, real);
    while (true) {
      ptrace.resume(task.tid, Ptrace.Resume.TO_SYSCALL, 0);
      Stop stop = tasks.await(task);
      if (stop.kind() == Stop.Kind.SIGNAL) {
        signals.deliver(task, ptrace.signalInfo(task.tid), List.of());
        return false;
      } else if (stop.kind() == Stop.Kind.GROUP_STOP) {
        signals.stop(task, stop);
        return false;
      } else if (stop.kind() == Stop.Kind.SYSCALL
          && ptrace.registers(task.tid).pc() != Routines.SYSCALL) {
        return true;
      }
    }
  }

  /** From the entry stop, until the call returns or blocks. */
  private void run(Task task, Registers real) {
    Call call = Objects.requireNonNull(task.call);
    log.leavingReach(task);
    real.setPc(task.pc());
    ptrace.setRegisters(task.tid, real);
    ptrace.resume(task.tid, Ptrace.Resume.TO_SYSCALL, 0);
    task.state = Task.State.IN_SYSCALL;
    if (isExclusive(call)) {
      // After an exec, the thread reports under its process's id.
      int pid = task.process.pid;
      stopped(
          task,
          tasks.await(
              s -> s.tid() == task.tid || (s.tid() == pid && s.kind() == Stop.Kind.EXECUTED)));
    } else if (!tasks.isAlone()) {
      tasks.waitWhileRunning(task);
    }
  }

  private void exited(Task task, Call call) {
    Registers after = ptrace.registers(task.tid);
    long result = after.get(Register.RAX);
    task.state = Task.State.READY;
    if (call.number == Syscall.RT_SIGRETURN) {
      task.setRegisters(after);
      task.call = null;
      Change restored = new Change.RegistersSet(machinery.registers().all(task), false);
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
      FoundThread.settle(machinery, task, changes);
    }
    cores.returned(task, call, result);
    memory.returned(task, call, result, changes);
    if (call.number == Syscall.ARCH_PRCTL && result == 0) {
      setBase(task, call, after, changes);
    } else if (call.number == Syscall.SECCOMP
        || (call.number == Syscall.PRCTL && call.intArgument(0) == PR_SET_SECCOMP)) {
      task.process.threads.forEach(thread -> thread.filtersSyscalls = true);
    }
    returns.complete(task, result, changes);
  }

  private static void setBase(Task task, Call call, Registers after, List<Change> changes) {
    if (call.intArgument(0) == ARCH_SET_FS) {
      changes.add(new Change.RegisterWrite(Register.FS_BASE, after.fsBase()));
    } else if (call.intArgument(0) == ARCH_SET_GS) {
      changes.add(new Change.RegisterWrite(Register.GS_BASE, after.gsBase()));
    }
    task.setRegisters(after);
  }

  /**
   * The error for a call that we do not let happen, or 0. Under rseq and io_uring the kernel
   * changes memory at times of its own; a userfaultfd would block the one thread that runs; AMX has
   * registers that a trace does not. Programs have fallbacks for them all.
   */
  private static long refusal(Call call) {
    return switch (call.number) {
      case Syscall.RSEQ, Syscall.IO_URING_SETUP, Syscall.USERFAULTFD -> Errno.ENOSYS;
      case Syscall.ARCH_PRCTL ->
          call.intArgument(0) == ARCH_REQ_XCOMP_PERM && call.arguments[1] == AMX_TILES
              ? Errno.EOPNOTSUPP
              : 0;
      default -> 0;
    };
  }

  /** For a thread that runs natively: restarts such a call, unless a handler is about to run. */
  public static boolean restartIfWoken(Registers registers) {
    boolean woken =
        registers.get(Register.RAX) == Errno.EINTR
            && failsForIgnoredSignals((int) registers.syscallNumber());
    if (woken) {
      registers.set(Register.RAX, Errno.ERESTARTNOHAND);
    }
    return woken;
  }

  private static boolean endsHistory(Call call) {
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

  private static boolean isExclusive(Call call) {
    return endsHistory(call)
        || Lifecycle.clones(call)
        || MemoryCalls.changesMappings(call)
        || Cores.concerns(call);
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
