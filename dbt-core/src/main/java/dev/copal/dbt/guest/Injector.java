package dev.copal.dbt.guest;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.linux.Dispatch;
import dev.copal.dbt.linux.InheritedFilter;
import dev.copal.dbt.linux.Libc;
import dev.copal.dbt.linux.Prctl;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.SharedMemory;
import dev.copal.dbt.linux.Stop;
import dev.copal.instrument.Layout;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Register;
import org.jspecify.annotations.Nullable;

/**
 * Makes a stopped thread of the guest run system calls of ours, with its signals blocked. Unless it
 * has to survive the tracer, its registers are left changed, which does not matter: they are set
 * from the {@link Task} whenever it goes on.
 *
 * <p>A seccomp filter of the guest's sees these calls too, and might kill the thread for them. So
 * they seem to come from {@link #EXEMPT_PC}, which each filter was made to allow as it was
 * installed. Under any other filter no call is made, and each fails with EPERM.
 */
public final class Injector implements AutoCloseable {
  /** Not canonical, so no code can be there: only a tracer can make a call seem to come from it. */
  public static final long EXEMPT_PC = 0x434f_5041_0000_0000L;

  /** Our memory cannot be mapped into a process. */
  public static final class CannotAttach extends RecordingFailure {
    private static final long serialVersionUID = 1;

    /** Why, as a clause such as "it is in an IPC namespace of its own". */
    public final String reason;

    private CannotAttach(int pid, String reason) {
      super("cannot record process " + pid + ", as " + reason);
      this.reason = reason;
    }
  }

  private static final byte[] SYSCALL_INSTRUCTION = {0x0f, 0x05};

  private final Ptrace ptrace;
  private final Tasks tasks;
  private final Task task;
  private final long syscallPc;
  private final long blocked;
  private final boolean permitted;

  /** Syscall user dispatch of a thread that runs natively, which is off while we make calls. */
  private final @Nullable Dispatch suspended;

  private final @Nullable SafeCallSite safeSite;
  private Runnable undo = () -> {};

  /** {@code syscallPc} is the address of a {@code syscall} instruction. */
  public Injector(Ptrace ptrace, Tasks tasks, Task task, long syscallPc) {
    this.ptrace = ptrace;
    this.tasks = tasks;
    this.task = task;
    safeSite = ptrace.traceesSurvive() ? SafeCallSite.in(task.tid) : null;
    this.syscallPc = safeSite == null ? syscallPc : safeSite.address;
    permitted = Proc.seccompFilters(task.tid) <= InheritedFilter.count() + task.passableFilters;
    blocked = ptrace.blockedSignals(task.tid);
    suspended = task.dispatch == null ? ptrace.dispatch(task.tid) : null;
    if (suspended != null) {
      ptrace.setDispatch(task.tid, new Dispatch(Dispatch.OFF, 0, 0, 0));
    }
  }

  /**
   * An injector for an address space that lacks our routines, and in which no other thread runs. It
   * uses a {@code syscall} instruction of the vDSO. Failing that, it overwrites the thread's next
   * instruction for a while.
   */
  public static Injector borrowing(Ptrace ptrace, Tasks tasks, Task task, GuestMemory memory) {
    long pc = ptrace.registers(task.tid).pc();
    Proc.Region region = Proc.vdso(task.tid);
    long vdso = region == null ? pc : region.start();
    byte[] image = memory.read(vdso, 2 * Mapping.PAGE_SIZE);
    for (int at = 0; at + 1 < image.length; at++) {
      if (image[at] == SYSCALL_INSTRUCTION[0]
          && image[at + 1] == SYSCALL_INSTRUCTION[1]
          && vdso != pc) {
        return new Injector(ptrace, tasks, task, vdso + at);
      }
    }
    return displacing(ptrace, tasks, task, memory, pc);
  }

  /** Makes the instruction at an address a {@code syscall} of ours, until it is closed. */
  public static Injector displacing(
      Ptrace ptrace, Tasks tasks, Task task, GuestMemory memory, long pc) {
    byte[] displaced = memory.read(pc, SYSCALL_INSTRUCTION.length);
    Injector injector = new Injector(ptrace, tasks, task, pc);
    if (injector.safeSite == null) {
      memory.write(pc, SYSCALL_INSTRUCTION);
      injector.undo = () -> memory.write(pc, displaced);
    }
    return injector;
  }

  /** Opens the memory of a new process, even if it has inherited being non-dumpable. */
  public GuestMemory openNonDumpable() {
    call(Syscall.PRCTL, Prctl.SET_DUMPABLE, 1);
    GuestMemory opened = GuestMemory.open(task.tid);
    call(Syscall.PRCTL, Prctl.SET_DUMPABLE, 0);
    if (opened == null) {
      throw new RecordingFailure("cannot open " + Proc.path(task.tid, "mem"));
    }
    return opened;
  }

  public long call(int number, long... arguments) {
    if (!permitted || Libc.isFatal(number)) {
      return Errno.EPERM;
    }
    Registers before = ptrace.registers(task.tid);
    if (safeSite == null) {
      return run(before, number, arguments);
    }
    safeSite.leadBackTo(before, blocked);
    long result = run(before.copy(), number, arguments);
    ptrace.setBlockedSignals(task.tid, blocked);
    ptrace.setRegisters(task.tid, before);
    return result;
  }

  private long run(Registers stopped, int number, long[] arguments) {
    Registers registers = stopped;
    registers.setPc(syscallPc);
    registers.setSyscallNumber(Registers.NO_SYSCALL);
    registers.set(Register.RAX, number);
    registers.setArguments(arguments);
    ptrace.setRegisters(task.tid, registers);
    ptrace.setBlockedSignals(task.tid, -1L);
    boolean entered = false;
    while (true) {
      ptrace.resume(task.tid, Ptrace.Resume.TO_SYSCALL, 0);
      Stop stop = tasks.await(task);
      if (stop.reason() == Stop.Reason.SIGNAL) {
        task.heldSignals.add(ptrace.signalInfo(task.tid));
      } else if (stop.reason() == Stop.Reason.SYSCALL) {
        registers = ptrace.registers(task.tid);
        boolean returned = entered;
        entered = !entered && registers.pc() != syscallPc;
        if (task.passableFilters > 0 && (entered || returned)) {
          registers.setPc(entered ? EXEMPT_PC : syscallPc + SYSCALL_INSTRUCTION.length);
          ptrace.setRegisters(task.tid, registers);
        }
        if (returned && !Errno.isRestart(registers.get(Register.RAX))) {
          return registers.get(Register.RAX);
        }
      }
    }
  }

  /** Maps the log, and a space's code cache. */
  public void attachAll(SharedLog log, CodeCache cache) {
    attach(log.shared, Layout.DATA, 0);
    attach(cache.shared, Layout.CODE, SharedMemory.READ_ONLY | SharedMemory.EXECUTABLE);
  }

  /** Maps a code cache in place of the one that is there. */
  public void replace(CodeCache cache) {
    attach(
        cache.shared,
        Layout.CODE,
        SharedMemory.READ_ONLY | SharedMemory.EXECUTABLE | SharedMemory.REPLACE);
  }

  /** Unmaps both, if they are there. An earlier recorder that was killed leaves its own behind. */
  public void detachAll() {
    call(Syscall.SHMDT, Layout.DATA);
    call(Syscall.SHMDT, Layout.CODE);
  }

  /** Maps shared memory at a fixed address, even if the guest has become another user. */
  public void attach(SharedMemory memory, long address, int flags) {
    long result = call(Syscall.SHMAT, memory.id(), address, flags);
    if (result == Errno.EACCES) {
      String effectiveUid = Proc.value(task.tid, "status", "Uid").split("\t", -1)[1];
      int owner = memory.giveTo(Integer.parseUnsignedInt(effectiveUid));
      result = call(Syscall.SHMAT, memory.id(), address, flags);
      memory.giveTo(owner);
    }
    if (result != address) {
      throw new CannotAttach(task.process.pid, whyNot(result));
    }
  }

  private String whyNot(long result) {

    if (!permitted) {
      return "it is under a seccomp filter of its own that copal could not adapt";
    } else if (Proc.hasOtherIpcNamespace(task.tid)) {
      return "it is in an IPC namespace of its own";
    }
    return result == Errno.EINVAL
        ? "it uses the addresses from 0x%x".formatted(Layout.DATA)
        : "shmat fails in it (" + Libc.describe(result) + ")";
  }

  @Override
  public void close() {
    if (safeSite != null) {
      safeSite.close();
    }
    ptrace.setBlockedSignals(task.tid, blocked);
    if (suspended != null) {
      ptrace.setDispatch(task.tid, suspended);
    }
    undo.run();
  }
}
