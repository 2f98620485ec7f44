package dev.copal.dbt.kernel;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.ByteRange;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.RangeSet;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.SecretFile;
import dev.copal.dbt.linux.Stop;
import dev.copal.instrument.Layout;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Register;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the bytes of a read from showing before the call returns. The kernel fills the buffer while
 * other threads run, and a light recording could not say which of their loads saw that. So the call
 * is made into memory of ours, and its bytes are copied between two turns.
 *
 * <p>A guest that must survive the tracer does without, since nobody would then copy them.
 */
final class DeferredReads {
  /** MSG_PEEK and MSG_DONTWAIT. */
  private static final int PLAIN_FLAGS = 0x2 | 0x40;

  private static final int LARGEST_READ = Layout.READ_BYTES / 8;

  private final RecorderContext context;
  private final Map<Task, ByteRange> buffers = new HashMap<>();
  private final RangeSet taken = new RangeSet();

  DeferredReads(RecorderContext context) {
    this.context = context;
  }

  /** Changes the registers with which a call is about to be made, if it is such a read. */
  void entering(Task task, GuestSyscall call, Registers real) {
    if (!context.log().isLight() || !isRead(call) || !canDefer(task, call)) {
      return;
    }
    List.copyOf(buffers.keySet()).stream().filter(other -> !other.hasSpace()).forEach(this::free);
    // Direct I/O asks for an aligned buffer, so ours is aligned as the guest's is.
    long offset = call.arguments[1] % Mapping.PAGE_SIZE;
    long size = Mapping.pages(offset + call.arguments[2]);
    for (ByteRange room : taken.missing(Layout.READS, Layout.READS + Layout.READ_BYTES)) {
      if (room.length() >= size) {
        taken.add(room.address(), room.address() + size);
        buffers.put(task, new ByteRange(room.address(), size));
        real.set(Register.RSI, room.address() + offset);
        return;
      }
    }
  }

  /** Gives a thread that has stopped after its call what that read, and returns the result. */
  long returned(Task task, GuestSyscall call, Registers real) {
    long result = real.get(Register.RAX);
    ByteRange buffer = free(task);
    if (buffer == null) {
      return result;
    }
    long from = buffer.address() + call.arguments[1] % Mapping.PAGE_SIZE;
    byte[] bytes = context.sharedLog().read(from, Math.clamp(result, 0, (int) call.arguments[2]));
    if (!task.space().memory.tryWrite(call.arguments[1], bytes)) {
      result = Errno.EFAULT;
    }
    real.set(Register.RAX, result);
    real.set(Register.RSI, call.arguments[1]);
    context.ptrace().setRegisters(task.tid, real);
    return result;
  }

  /** As a recording ends: stops each such call, to be restarted with the guest's own buffer. */
  void recall() {
    for (Task task : List.copyOf(buffers.keySet())) {
      GuestSyscall call = task.call;
      try {
        if (call != null && task.state == Task.RunState.IN_SYSCALL) {
          context.ptrace().interrupt(task.tid);
          Stop stop = context.tasks().await(task);
          returned(task, call, context.ptrace().registers(task.tid));
          context.tasks().putBack(stop);
        }
      } catch (Ptrace.Gone _) {
        // It has no more use for its buffer.
      }
    }
  }

  private static boolean isRead(GuestSyscall call) {
    return !call.i386
        && (call.number == Syscall.READ
            || call.number == Syscall.PREAD64
            // With other flags it may count bytes that it does not write, or not be restartable.
            || (call.number == Syscall.RECVFROM && (call.intArgument(3) & ~PLAIN_FLAGS) == 0));
  }

  private boolean canDefer(Task task, GuestSyscall call) {
    long address = call.arguments[1];
    long length = call.arguments[2];
    AddressSpace space = task.space();
    Mapping mapping = space.mappings.at(address);
    return !context.ptrace().traceesSurvive()
        && length > 0
        && length <= LARGEST_READ
        && mapping != null
        && (space.isShared() || mapping.shared())
        && !mapping.name().equals(SecretFile.NAME)
        // A filter of the guest's could go by the buffer's address.
        && task.passableFilters == 0
        && space.memory.writable(address, length) == length
        && space.memory.read(address, 1).length + space.memory.read(address + length - 1, 1).length
            == 2;
  }

  private @Nullable ByteRange free(Task task) {
    ByteRange buffer = buffers.remove(task);
    if (buffer != null) {
      taken.remove(buffer.address(), buffer.end());
    }
    return buffer;
  }
}
