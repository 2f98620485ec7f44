package dev.copal.dbt.kernel;

import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.SharedLog;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Prctl;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Registers;
import dev.copal.instrument.Layout;
import dev.copal.trace.model.Register;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Follows the seccomp filters that the guest installs, and puts a preamble before each that allows
 * the calls of an {@link Injector}. The guest cannot make such calls, so its sandbox is as tight as
 * it asked for. The preamble also allows {@code restart_syscall}, which only goes on with a call
 * that was allowed: under ptrace even an ignored signal leads to one.
 */
public final class SeccompFilters {
  private static final int SET_MODE_FILTER = 1;
  private static final int PRCTL_MODE_FILTER = 2;
  private static final int FLAG_TSYNC = 1;
  private static final int FLAG_NEW_LISTENER = 8;

  /** A {@code sock_fprog}: a count of instructions, and then a pointer to them. */
  private static final int PROGRAM_BYTES = 16;

  private static final int MOST_INSTRUCTIONS = 4096;

  /** Offsets in a {@code seccomp_data}. */
  private static final int NUMBER_AT = 0;

  private static final int ARCHITECTURE_AT = 4;
  private static final int PC_HIGH_HALF_AT = 12;

  private static final int AUDIT_ARCH_X86_64 = 0xc000_003e;
  private static final int RET_ALLOW = 0x7fff_0000;

  /** Opcodes of classic BPF. */
  private static final int LOAD_CONSTANT = 0x00;

  private static final int RETURN = 0x06;
  private static final int JUMP_IF_EQUAL = 0x15;
  private static final int LOAD = 0x20;

  private static final long[] PREAMBLE = {
    instruction(LOAD, 0, 0, PC_HIGH_HALF_AT),
    instruction(JUMP_IF_EQUAL, 4, 0, (int) (Injector.EXEMPT_PC >>> Integer.SIZE)),
    instruction(LOAD, 0, 0, ARCHITECTURE_AT),
    instruction(JUMP_IF_EQUAL, 0, 3, AUDIT_ARCH_X86_64),
    instruction(LOAD, 0, 0, NUMBER_AT),
    instruction(JUMP_IF_EQUAL, 0, 1, Syscall.RESTART_SYSCALL),
    instruction(RETURN, 0, 0, RET_ALLOW),
    instruction(LOAD_CONSTANT, 0, 0, 0), // A filter starts with a zero accumulator.
  };

  private final SharedLog shared;

  /** Whether the call under way has the preamble. There is one at a time. */
  private boolean adapted;

  public SeccompFilters(SharedLog shared) {
    this.shared = shared;
  }

  public static boolean concern(GuestSyscall call) {
    return call.number == Syscall.SECCOMP || call.isPrctl(Prctl.SET_SECCOMP);
  }

  /**
   * At the entry of a call that {@link #concern}s them: gives the kernel our copy of the filter.
   */
  public void prepare(GuestSyscall call, GuestMemory memory, Registers real) {
    ByteBuffer program = memory.padded(call.arguments[2], PROGRAM_BYTES);
    int count = Short.toUnsignedInt(program.getShort(0));
    int total = count + PREAMBLE.length;
    boolean fits = installsFilter(call) && count > 0 && total <= MOST_INSTRUCTIONS;
    byte[] filter =
        fits ? memory.read(program.getLong(Long.BYTES), count * Long.BYTES) : new byte[0];
    adapted = fits && filter.length == count * Long.BYTES;
    if (adapted) {
      ByteBuffer copy =
          ByteBuffer.allocate(PROGRAM_BYTES + total * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
      copy.putLong(total).putLong(Layout.FILTER + PROGRAM_BYTES);
      Arrays.stream(PREAMBLE).forEach(copy::putLong);
      shared.write(Layout.FILTER, copy.put(filter).array());
      real.set(Register.RDX, Layout.FILTER);
    }
  }

  public void returned(Task task, GuestSyscall call, long result) {
    long flags = call.number == Syscall.SECCOMP ? call.arguments[1] : 0;
    boolean installed = result == 0 || (result > 0 && (flags & FLAG_NEW_LISTENER) != 0);
    task.process.threads.forEach(thread -> thread.filtersSyscalls = true);
    if (installed && installsFilter(call)) {
      task.passableFilters += adapted ? 1 : 0;
      if ((flags & FLAG_TSYNC) != 0) {
        task.process.threads.forEach(thread -> thread.passableFilters = task.passableFilters);
      }
    }
  }

  /** Whether a filter raised SIGSYS in place of a call. The kernel then leaves rax as it was. */
  static boolean trapped(Task task, GuestSyscall call, long result) {
    return task.filtersSyscalls
        && (int) result == (int) call.entry.number()
        && Proc.hasSignal(task.tid, "SigPnd", Signals.SYS);
  }

  private static boolean installsFilter(GuestSyscall call) {
    return call.number == Syscall.SECCOMP
        ? call.intArgument(0) == SET_MODE_FILTER
        : call.arguments[1] == PRCTL_MODE_FILTER;
  }

  private static long instruction(int opcode, int skipIfTrue, int skipIfFalse, int constant) {
    return opcode | skipIfTrue << 16 | skipIfFalse << 24 | (long) constant << Integer.SIZE;
  }
}
