package dev.copal.dbt.guest;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Registers;
import dev.copal.instrument.Rescue;
import dev.copal.instrument.Routines;
import dev.copal.trace.model.Register;
import org.jspecify.annotations.Nullable;

/**
 * Where a thread makes calls of ours if it has to survive the tracer. It is the unused end of the
 * vDSO, which has a {@link Rescue#callAndReturn} until this is closed.
 */
final class SafeCallSite implements AutoCloseable {
  final long address;
  private final Descriptor memory;
  private final byte[] original;

  private SafeCallSite(Descriptor memory, long address) {
    this.memory = memory;
    this.address = address;
    original = memory.read(address, Rescue.MOST_CALL_BYTES);
  }

  /** Null if the process has no vDSO, or has hidden its memory. */
  static @Nullable SafeCallSite in(int tid) {
    Proc.Region vdso = Proc.vdso(tid);
    Descriptor memory = vdso == null ? null : Descriptor.open(Proc.path(tid, "mem"), true);
    return vdso == null || memory == null
        ? null
        : new SafeCallSite(memory, vdso.end() - Rescue.MOST_CALL_BYTES);
  }

  /** Makes the site lead back to these registers and this mask of signals. */
  void leadBackTo(Registers stopped, long blockedSignals) {
    Registers back = stopped.copy();
    long result = back.get(Register.RAX);
    // The kernel would restart the call that the thread was stopped in.
    if (back.syscallNumber() >= 0 && Errno.isRestart(result)) {
      back.setPc(back.pc() - Routines.SYSCALL_BYTES);
      back.set(
          Register.RAX,
          result == Errno.ERESTART_RESTARTBLOCK ? Syscall.RESTART_SYSCALL : back.syscallNumber());
    }
    long[] values = Rescue.CALL_REGISTERS.stream().mapToLong(back::get).toArray();
    if (!memory.write(address, Rescue.callAndReturn(address, values, back.pc(), blockedSignals))) {
      throw new RecordingFailure("cannot write to the program's memory");
    }
  }

  @Override
  public void close() {
    memory.write(address, original);
    memory.close();
  }
}
