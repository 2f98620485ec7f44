package dev.copal.dbt.kernel;

import dev.copal.base.linux.Errno;
import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.context.TraceLog;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.launch.JobControl;
import dev.copal.dbt.linux.Libc;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.SignalInfo;
import dev.copal.dbt.linux.Stop;
import dev.copal.instrument.Layout;
import dev.copal.instrument.Routines;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Register;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Lets the kernel deliver signals, always between two of the guest's instructions and with the
 * guest's registers, so that the frame is the one that it would build natively.
 *
 * <p>A signal that comes inside a block is held until the thread next leaves the cache, as if it
 * had been sent a moment later. Queueing it again would reorder real-time signals, so we send a
 * signal of our own and swap the held one in at its stop.
 */
public final class SignalDelivery {
  /**
   * The signal that we send to get a stop, at which a held signal is swapped in. Linux itself never
   * sends it.
   */
  private static final int STAND_IN = Signals.STKFLT;

  /** Offsets in a signal frame, which starts at the handler's stack pointer. */
  private static final int CONTEXT_AT = 48;

  private static final int SAVED_RAX_AT = CONTEXT_AT + 104;
  private static final int SAVED_RIP_AT = CONTEXT_AT + 128;
  private static final int EXTENDED_STATE_POINTER_AT = CONTEXT_AT + 184;

  /** In the frame's xsave area: that area's size. */
  private static final int EXTENDED_SIZE_AT = 468;

  private final RecorderContext context;
  private final Ptrace ptrace;
  private final TraceLog log;
  private final SyscallReturns returns;
  private final JobControl jobControl;
  private final SignalThrottle throttle;

  /** The running thread and its own mask, while we block more. */
  private @Nullable Task blockedTask;

  private long maskBeforeHolding;

  public SignalDelivery(RecorderContext context, SyscallReturns returns, JobControl jobControl) {
    this.context = context;
    this.ptrace = context.ptrace();
    this.log = context.log();
    this.returns = returns;
    this.jobControl = jobControl;
    throttle = new SignalThrottle(ptrace);
  }

  public SignalThrottle throttle() {
    return throttle;
  }

  /**
   * Keeps a signal that came inside a block for later. Other signals are blocked, and stay in the
   * kernel's queues, until {@link #unblock}.
   */
  public void hold(Task task, SignalInfo signal) {
    block(task);
    task.heldSignals.add(signal);
  }

  /**
   * Likewise. Returns 0, or else the signal, with which the thread must be resumed so that the
   * kernel queues it again. That is done where a signal that we held would be lost if we died.
   */
  public int postpone(Task task, SignalInfo signal) {
    int number = signal.number();
    if (ptrace.traceesSurvive()
        && (Signals.FAULTS & Signals.bit(number)) == 0
        && !Signals.isRealTime(number)
        && number != Signals.STOP) {
      block(task);
      return number;
    }
    hold(task, signal);
    return 0;
  }

  private void block(Task task) {
    if (task.heldSignals.isEmpty() && !task.equals(blockedTask)) {
      long mask = ptrace.blockedSignals(task.tid);
      context.sharedLog().set(Layout.BLOCKED_BY_US, ~(mask | Signals.FAULTS));
      ptrace.setBlockedSignals(task.tid, mask | ~Signals.FAULTS);
      maskBeforeHolding = mask;
      blockedTask = task;
    }
  }

  public void unblock(Task task) {
    if (task.equals(blockedTask)) {
      blockedTask = null;
      ptrace.setBlockedSignals(task.tid, maskBeforeHolding);
      context.sharedLog().set(Layout.BLOCKED_BY_US, 0);
    }
  }

  /** Delivers the first held signal of a thread that is between instructions. */
  public void deliverHeld(Task task) {
    throttle.end(task);
    long mask = ptrace.blockedSignals(task.tid);
    ptrace.setBlockedSignals(task.tid, ~Signals.bit(STAND_IN));
    Libc.syscall(Syscall.TGKILL, task.process.pid, task.tid, STAND_IN, 0);
    Registers parked = task.registers().copy();
    parked.setPc(Routines.PROTECTION_FAULT);
    ptrace.setRegisters(task.tid, parked);
    while (true) {
      ptrace.resume(task.tid, Ptrace.Resume.TO_SKIPPED_SYSCALL, 0);
      Stop stop = context.tasks().await(task);
      if (stop.reason() == Stop.Reason.SIGNAL && stop.signal() == STAND_IN) {
        break;
      } else if (stop.reason() == Stop.Reason.SIGNAL) {
        task.heldSignals.add(ptrace.signalInfo(task.tid));
      }
    }
    ptrace.setBlockedSignals(task.tid, mask);
    if (task.heldSignals.stream().anyMatch(SignalDelivery::stops) && isContinuePending(task)) {
      task.heldSignals.removeIf(SignalDelivery::stops);
    }
    SignalInfo signal = task.heldSignals.poll();
    if (signal == null) {
      return;
    }
    if ((mask & Signals.bit(signal.number())) == 0) {
      deliver(task, signal, List.of());
    } else {
      // The handler of a fault that came first has blocked it, so the kernel queues it again.
      ptrace.setSignalInfo(task.tid, signal);
      resumeOnlyToStop(task, signal);
    }
  }

  /**
   * Delivers a signal to a thread that is in a signal's stop, and logs what that did.
   *
   * @param leftovers what an instruction did although it faulted
   */
  public void deliver(Task task, SignalInfo signal, List<Change> leftovers) {
    if (jobControl.withholds(task, signal) || context.direction().withholds(task, signal)) {
      return;
    }
    throttle.delivering(task, signal);
    Registers before = task.registersToResume();
    if (task.call == null && !leftovers.isEmpty()) {
      log.step(task, task.pc(), leftovers);
    } else if (task.call == null) {
      log.checkpoint(task);
    }
    if (signal.number() == Signals.CONT) {
      task.process.threads.forEach(thread -> thread.heldSignals.removeIf(SignalDelivery::stops));
    }
    jobControl.seen(signal.number());
    ptrace.setRegisters(task.tid, before);
    ptrace.setSignalInfo(task.tid, signal);
    Stop stop;
    Registers after;
    try {
      stop = resumeOnlyToStop(task, signal);
      after = ptrace.registers(task.tid);
    } catch (Ptrace.Gone fatal) {
      log.step(task, task.pc(), List.of(describe(signal, 0)));
      task.process.threads.forEach(thread -> thread.state = Task.RunState.DYING);
      throw fatal;
    }
    if (!after.is64Bit()) {
      task.call = null;
      log.close();
      task.setRegisters(after);
      throw new RecordingFailure("cannot record a signal handler that runs as 32-bit code");
    } else if (after.pc() == before.pc() && after.get(Register.RSP) == before.get(Register.RSP)) {
      log.step(task, task.pc(), List.of(describe(signal, 0)));
    } else {
      enteredHandler(task, signal, after);
    }
    if (stop.reason() == Stop.Reason.GROUP_STOP) {
      stop(task, stop);
    }
  }

  /** Leaves a thread in its group stop until it is continued. */
  public void stop(Task task, Stop stop) {
    GuestSyscall call = task.call;
    if (call != null && call.restartIsOurs) {
      returns.complete(task, Errno.EINTR, new ArrayList<>());
    }
    log.keepRegistersIfNeeded(task);
    ptrace.resume(task.tid, Ptrace.Resume.LISTEN, 0);
    task.state = Task.RunState.STOPPED;
    jobControl.stopped(task, stop.signal());
  }

  /**
   * Takes a thread that has run calls of ours back to where the kernel restarts calls, or into its
   * process's group stop if there is one.
   */
  public void stopBeforeSignals(Task task) {
    ptrace.interrupt(task.tid);
    ptrace.resume(task.tid, Ptrace.Resume.TO_SKIPPED_SYSCALL, 0);
    Stop stop = context.tasks().await(task);
    if (stop.reason() == Stop.Reason.GROUP_STOP) {
      stop(task, stop);
    }
  }

  /**
   * Lets the kernel deliver a signal, but lets no instruction run. The thread stops again at its
   * handler's first instruction, or where it was.
   */
  private Stop resumeOnlyToStop(Task task, SignalInfo signal) {
    ptrace.interrupt(task.tid);
    ptrace.resume(task.tid, Ptrace.Resume.TO_SKIPPED_SYSCALL, signal.number());
    return context.tasks().await(task);
  }

  private void enteredHandler(Task task, SignalInfo signal, Registers after) {
    GuestMemory memory = task.space().memory;
    long frame = after.get(Register.RSP);
    ByteBuffer saved = memory.padded(frame, EXTENDED_STATE_POINTER_AT + Long.BYTES);
    long interruptedPc = saved.getLong(SAVED_RIP_AT);
    GuestSyscall call = task.call;
    if (call != null) {
      boolean restarts = interruptedPc != task.pc();
      long result = restarts ? call.interruptedResult : saved.getLong(SAVED_RAX_AT);
      returns.complete(task, result, new ArrayList<>());
    }
    long extendedState = saved.getLong(EXTENDED_STATE_POINTER_AT);
    long end = extendedState + memory.readInt(extendedState + EXTENDED_SIZE_AT);
    List<Change> changes = new ArrayList<>(List.of(describe(signal, after.pc())));
    context.direction().enteredHandler(task, frame);
    memory.noteWritten(frame, Math.toIntExact(end - frame), changes);
    task.setRegisters(after);
    changes.add(new Change.RegistersSet(context.registers().all(task), false));
    log.step(task, interruptedPc, changes);
  }

  private static boolean stops(SignalInfo signal) {
    return Signals.stops(signal.number());
  }

  /**
   * Whether a SIGCONT is pending. The kernel discards pending stop signals when SIGCONT is sent, so
   * we must discard those that we hold. A stop signal likewise discards a pending SIGCONT, so one
   * that is still pending was sent after them.
   */
  private static boolean isContinuePending(Task task) {
    return task.process.threads.stream()
        .anyMatch(thread -> Proc.isPending(thread.tid, Signals.CONT));
  }

  private static Change describe(SignalInfo signal, long handler) {
    return new Change.Signal(
        signal.number(),
        Signals.name(signal.number()),
        signal.code(),
        signal.isFault(),
        signal.isFault() ? signal.address() : 0,
        handler);
  }
}
