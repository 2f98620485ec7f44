package dev.copal.dbt.guest;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A restartable-sequence area that a thread registered before the window. The kernel writes to it
 * at times of its own, so it is unregistered while the thread is recorded, and says so to libc.
 */
public record Rseq(long address, int length, int signature) {
  private static final int UNREGISTER = 1;

  /** In the area: its current section, which has a start, a length and where to abort to. */
  private static final int SECTION_AT = 8;

  private static final int START_AT = 8;
  private static final int LENGTH_AT = 16;
  private static final int ABORT_AT = 24;

  public static @Nullable Rseq of(Ptrace ptrace, int tid) {
    ByteBuffer configuration = ptrace.rseqConfiguration(tid);
    long address = configuration.getLong();
    return address == 0 ? null : new Rseq(address, configuration.getInt(), configuration.getInt());
  }

  /** The result of a call in a process that had rseq. A thread of glibc's dies if this fails. */
  public static long pretend(Task task, GuestSyscall call) {
    boolean unregisters = call.intArgument(2) == UNREGISTER;
    if (unregisters == (task.rseq == null)) {
      return unregisters ? Errno.EINVAL : Errno.EBUSY;
    }
    task.rseq =
        unregisters ? null : new Rseq(call.arguments[0], call.intArgument(1), call.intArgument(3));
    return 0;
  }

  /** Does what the kernel would to a thread that it has stopped inside a critical section. */
  public void abort(Registers registers, GuestMemory memory) {
    long section = memory.readLong(address + SECTION_AT);
    long into = registers.pc() - memory.readLong(section + START_AT);
    if (section != 0 && Long.compareUnsigned(into, memory.readLong(section + LENGTH_AT)) < 0) {
      registers.setPc(memory.readLong(section + ABORT_AT));
    }
  }

  public void unregister(Injector injector) {
    injector.call(Syscall.RSEQ, address, length, UNREGISTER, Integer.toUnsignedLong(signature));
  }

  public void register(Injector injector) {
    injector.call(Syscall.RSEQ, address, length, 0, Integer.toUnsignedLong(signature));
  }
}
