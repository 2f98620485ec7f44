package dev.copal.dbt.guest;

import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.linux.Dispatch;
import dev.copal.dbt.linux.InheritedFilter;
import dev.copal.dbt.linux.Libc;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.SignalInfo;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * A thread of the guest, with what the recorder keeps about it. As in the kernel, a task may be the
 * only thread of its process or one of many.
 */
public final class Task {
  /** What the kernel is doing with it. */
  public enum RunState {
    /** Stopped for us, between two instructions. */
    READY,
    IN_SYSCALL,
    /** Running a program that is not recorded. */
    NATIVE,
    /** Stopped for job control. */
    STOPPED,
    /** On its way out; it will run no more instructions. */
    DYING
  }

  public int tid;
  public final GuestProcess process;
  public RunState state = RunState.READY;

  /**
   * The system call that the thread is in. A ready thread has one if a signal interrupted the call,
   * which the kernel may yet restart.
   */
  public @Nullable GuestSyscall call;

  /** Signals that came inside a block, or during a call of ours, and wait to be delivered. */
  public final Queue<SignalInfo> heldSignals = new ArrayDeque<>();

  /**
   * Whether the thread last stopped for a system call of its own. Its next stop then probably is
   * one too, so it is resumed in a way that lets that call run without a second stop.
   */
  public boolean expectsSyscall;

  /**
   * Whether the thread is under a seccomp filter. Translated code leaves the cache by a {@code
   * syscall} instruction, and a filter must not see that as a call.
   */
  public boolean filtersSyscalls = InheritedFilter.count() > 0;

  /** How many of the filters that it has installed let our calls through: see {@link Injector}. */
  public int passableFilters;

  /**
   * The syscall user dispatch that the thread has asked for. While it is recorded, the kernel has a
   * setting of ours instead.
   */
  public @Nullable Dispatch dispatch;

  /** Whether it is inside translated code, so that {@link #registers} are out of date. */
  public boolean inCache;

  /** Positive while making quick calls would save it more stops than it would cost. */
  public int quickCredit;

  public final SignalPace pace = new SignalPace();

  public final CallTimer callTimer = new CallTimer();

  /**
   * The CPUs that it believes it may run on, if it does not run on those: see {@link CorePinning}.
   */
  byte @Nullable [] affinity;

  /** Orders threads by age. */
  public long serial;

  public int parentTid;

  /** The thread that is in a {@code vfork} until this one execs or ends. */
  public @Nullable Task vforkParent;

  /**
   * The restartable-sequence area that the thread has registered. We unregister it while the thread
   * is recorded.
   */
  public @Nullable Rseq rseq;

  /**
   * Whether the thread ran natively before the window, and has yet to be made to ask the kernel for
   * its robust list and its clear-tid address. {@code FoundThread} does that.
   */
  public boolean unsettled;

  /**
   * A copy of all its registers. An opening needs them, and ptrace cannot read them while the
   * thread is in a call or a group stop.
   */
  public long @Nullable [] keptRegisters;

  /** The real registers of a thread that was killed inside translated code, if they were seen. */
  public @Nullable Registers registersAtExit;

  public long clearTidAddress;
  public long robustListAddress;
  public List<Change> writesAtExit = List.of();

  private @Nullable AddressSpace space;
  private @Nullable Registers registers;

  public Task(int tid, GuestProcess process) {
    this.tid = tid;
    this.process = process;
    process.threads.add(this);
  }

  /** The thread or process that this one has just made. */
  public Task child(int childTid, boolean sameProcess) {
    Task child = new Task(childTid, sameProcess ? process : process.fork(childTid));
    child.parentTid = tid;
    child.filtersSyscalls = filtersSyscalls;
    child.passableFilters = passableFilters;
    child.affinity = affinity;
    return child;
  }

  public AddressSpace space() {
    return Objects.requireNonNull(space);
  }

  public boolean hasSpace() {
    return space != null;
  }

  /** Leaves its address space for another, or for none. */
  public void moveTo(@Nullable AddressSpace other) {
    if (other != null) {
      other.join();
    }
    if (space != null) {
      space.leave();
    }
    space = other;
  }

  /** The registers as the guest knows them, as far as the trace has got. */
  public Registers registers() {
    return Objects.requireNonNull(registers);
  }

  /** False for a new thread that has yet to be taken on. */
  public boolean hasRegisters() {
    return registers != null;
  }

  public void setRegisters(Registers guestRegisters) {
    guestRegisters.setSyscallNumber(Registers.NO_SYSCALL);
    registers = guestRegisters;
    inCache = false;
  }

  /** Likewise as the kernel must have them, to restart a call that a signal has broken into. */
  public Registers registersToResume() {
    Registers real = registers().copy();
    if (call != null) {
      real.set(Register.RAX, call.interruptedResult);
      real.setSyscallNumber(call.restartNumber);
    }
    return real;
  }

  /** For a thread that goes back to running natively. */
  public void forgetState() {
    registers = null;
    call = null;
    keptRegisters = null;
  }

  public long pc() {
    return registers().pc();
  }

  /**
   * Hands the held signals back to the kernel, for a thread that will run natively. Their senders
   * and values are lost.
   */
  public void sendHeldSignalsAgain() {
    heldSignals.forEach(
        signal -> Libc.syscall(Syscall.TGKILL, process.pid, tid, signal.number(), 0));
    heldSignals.clear();
  }

  public GuestThread identity() {
    return new GuestThread(process.pid, tid, space().id);
  }
}
