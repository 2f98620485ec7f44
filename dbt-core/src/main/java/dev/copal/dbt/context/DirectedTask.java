package dev.copal.dbt.context;

import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.ByteRange;
import dev.copal.dbt.DirectedThread;
import dev.copal.dbt.Director;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Libc;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.SignalInfo;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.MappingTable;
import dev.copal.trace.model.Register;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A {@link Task} as a director sees it. */
final class DirectedTask implements DirectedThread {
  /** In a signal frame: the mask that the handler's return restores. */
  private static final int SAVED_MASK_AT = 304;

  final Task task;

  /** For the call that it is about to start. */
  Director.@Nullable Verdict verdict;

  private final Ptrace ptrace;
  private final List<ByteRange> writes = new ArrayList<>();
  private final List<Change> registerWrites = new ArrayList<>();
  private @Nullable SignalInfo raised;

  /** The signal that was unblocked only to be delivered, as a set. */
  private long unblocked;

  DirectedTask(Task task, Ptrace ptrace) {
    this.task = task;
    this.ptrace = ptrace;
  }

  @Override
  public GuestThread identity() {
    return task.identity();
  }

  @Override
  public boolean isReady() {
    return task.state == Task.RunState.READY;
  }

  @Override
  public long pc() {
    return task.pc();
  }

  @Override
  public long register(int number) {
    return number == Register.RFLAGS ? task.registers().flags() : task.registers().get(number);
  }

  @Override
  public void setRegister(int number, long value) {
    if (number == Register.RFLAGS) {
      task.registers().setFlags(value);
    } else {
      task.registers().set(number, value);
    }
    registerWrites.add(new Change.RegisterWrite(number, value));
  }

  @Override
  public MappingTable mappings() {
    return task.space().mappings;
  }

  @Override
  public byte[] read(long address, int length) {
    return task.space().memory.read(address, length);
  }

  @Override
  public long writable(long address, long length) {
    return task.space().memory.writable(address, length);
  }

  @Override
  public void write(long address, byte[] bytes) {
    task.space().memory.write(address, bytes);
    writes.add(new ByteRange(address, bytes.length));
  }

  @Override
  public void stopAt(long pc) {
    task.space().cache.watch(pc);
  }

  @Override
  public boolean blocks(int signal) {
    return (ptrace.blockedSignals(task.tid) & Signals.bit(signal)) != 0;
  }

  @Override
  public void raise(SignalInfo signal) {
    if (signal.number() == Signals.KILL) {
      killProcess();
      return;
    }
    long mask = ptrace.blockedSignals(task.tid);
    unblocked = mask & Signals.bit(signal.number());
    ptrace.setBlockedSignals(task.tid, mask & ~unblocked);
    raised = signal;
    task.heldSignals.add(signal);
  }

  /** Whether a signal broke into a call that it had been let make. */
  boolean isInRestart() {
    return isReady() && task.call != null;
  }

  boolean takeRaised(SignalInfo signal) {
    boolean ours = signal.equals(raised);
    raised = ours ? null : raised;
    return ours;
  }

  void restoreMaskIn(long frame) {
    if (unblocked != 0) {
      GuestMemory memory = task.space().memory;
      long mask = memory.readLong(frame + SAVED_MASK_AT) | unblocked;
      memory.write(
          frame + SAVED_MASK_AT,
          ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN).putLong(mask).array());
      unblocked = 0;
    }
  }

  void killProcess() {
    Libc.kill(task.process.pid, Signals.KILL);
    task.process.threads.forEach(thread -> thread.state = Task.RunState.DYING);
  }

  List<ByteRange> takeWrites() {
    List<ByteRange> taken = List.copyOf(writes);
    writes.clear();
    return taken;
  }

  List<Change> takeRegisterWrites() {
    List<Change> taken = List.copyOf(registerWrites);
    registerWrites.clear();
    return taken;
  }

  void noteWrites(List<Change> changes) {
    for (ByteRange range : takeWrites()) {
      task.space().memory.noteWritten(range.address(), (int) range.length(), changes);
    }
  }
}
