package dev.copal.dbt.guest;

import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.linux.Dispatch;
import dev.copal.dbt.linux.InheritedFilter;
import dev.copal.dbt.linux.Libc;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.SignalInfo;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** A thread of the guest. */
public final class Task {
  /** What the kernel is doing with it. */
  public enum State {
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
  public State state = State.READY;

  /** The call that it is in. A ready task has one if a signal broke into it. */
  public @Nullable GuestSyscall call;

  /** Signals that came inside a block, or during a call of ours, and wait to be delivered. */
  public final Queue<SignalInfo> heldSignals = new ArrayDeque<>();

  /** Whether its last stop was for a system call of its own, as its next then probably is. */
  public boolean expectsSyscall;

  /** Whether it is under a seccomp filter, which must not see the calls by which code leaves. */
  public boolean filtersSyscalls = InheritedFilter.count() > 0;

  /** How many of the filters that it has installed let our calls through: see {@link Injector}. */
  public int passableFilters;

  /** What it has asked for. The kernel has a setting of ours instead while it is recorded. */
  public @Nullable Dispatch dispatch;

  /** Whether it is inside translated code, so that {@link #registers} are out of date. */
  public boolean inCache;

  public final SignalPace pace = new SignalPace();

  /** The CPUs that it believes it may run on, if it does not run on those: see {@link Cores}. */
  byte @Nullable [] affinity;

  /** Orders threads by age. */
  public long serial;

  public int parentTid;

  /** What it has registered, and we have taken back while it is recorded. */
  public @Nullable Rseq rseq;

  /** Whether it ran natively, and has yet to be asked what only it can tell. */
  public boolean unsettled;

  /** All its registers for an opening, which cannot read them while it is in a call or stopped. */
  public long @Nullable [] keptRegisters;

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

  public long pc() {
    return registers().pc();
  }

  /** For a thread that will run natively. Their senders and values are lost. */
  public void sendHeldSignalsAgain() {
    heldSignals.forEach(
        signal -> Libc.syscall(Syscall.TGKILL, process.pid, tid, signal.number(), 0));
    heldSignals.clear();
  }

  public GuestThread identity() {
    return new GuestThread(process.pid, tid, space().id);
  }
}
