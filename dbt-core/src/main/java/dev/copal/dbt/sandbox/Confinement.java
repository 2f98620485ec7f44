package dev.copal.dbt.sandbox;

import dev.copal.base.ByteString;
import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.Launch;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.CodeCache;
import dev.copal.dbt.guest.CodeCaches;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.SharedLog;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.launch.Launcher;
import dev.copal.dbt.linux.Libc;
import dev.copal.dbt.linux.Limits;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Stop;
import dev.copal.dbt.linux.WaitingShell;
import dev.copal.instrument.Layout;
import dev.copal.instrument.Routines;
import dev.copal.trace.model.MappingTable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Set;

/**
 * Makes the processes of a sandbox. Each has no memory but ours, and no descriptor but that of the
 * {@link ObjectPages}. It is only ever resumed in a way that skips system calls. Behind that, a
 * seccomp filter kills it for any call that does not come from {@link Injector#EXEMPT_PC}.
 */
public final class Confinement implements AutoCloseable {
  private static final int PR_SET_SECCOMP = 22;
  private static final int PR_SET_NO_NEW_PRIVS = 38;
  private static final int SECCOMP_MODE_FILTER = 2;
  private static final long CLONE_PARENT = 0x8000;

  // Classic BPF: opcodes, where a call's address is, and the verdicts.
  private static final int LOAD = 0x20;
  private static final int JUMP_IF_EQUAL = 0x15;
  private static final int RETURN = 0x06;
  private static final int PC_AT = 8;
  private static final int ALLOW = 0x7fff_0000;
  private static final int KILL_PROCESS = 0x8000_0000;
  private static final int FILTER_AT = 16;

  final Ptrace ptrace = new Ptrace(false);
  final Tasks tasks = new Tasks(ptrace);
  final SharedLog shared = new SharedLog();
  final CodeCaches caches = new CodeCaches(CodeCache.BLOCK_BYTES, true);

  /** Never runs. Each new address space is a copy of it. */
  private final Task blank;

  Confinement(int descriptor) {
    try {
      blank = startBlank(descriptor);
    } catch (RuntimeException failure) {
      close();
      throw failure;
    }
  }

  private Task startBlank(int descriptor) {
    Launch shell =
        new Launch(
            List.of(ByteString.of(WaitingShell.PATH)),
            List.of(),
            Set.of(descriptor),
            0,
            0,
            Limits.soft(0, Limits.OPEN_FILES),
            true);
    Task task = new Launcher(ptrace, tasks, shell).start();
    task.moveTo(
        new AddressSpace(0, memoryOf(task), new MappingTable(), caches.take(ByteString.EMPTY)));
    task.setRegisters(ptrace.registers(task.tid));
    try (Injector injector =
        Injector.displacing(ptrace, tasks, task, task.space().memory, task.pc())) {
      injector.attachAll(shared, task.space().cache);
    }
    try (Injector injector = injector(task)) {
      for (Proc.Region region : Proc.maps(task.tid)) {
        if (!Layout.overlaps(region.start(), region.end())) {
          // Some kernels keep their vDSO in place, which does no harm.
          injector.call(Syscall.MUNMAP, region.start(), region.end() - region.start());
        }
      }
      confine(injector);
    }
    task.passableFilters = 1;
    return task;
  }

  Injector injector(Task task) {
    task.heldSignals.clear();
    return new Injector(ptrace, tasks, task, Routines.SYSCALL);
  }

  /** A process with nothing mapped, for a program. */
  Task empty(int spaceId, ByteString program) {
    Task child = clone(blank);
    child.process.executable = program;
    CodeCache cache = caches.take(program);
    child.moveTo(new AddressSpace(spaceId, memoryOf(child), new MappingTable(), cache));
    try (Injector injector = injector(child)) {
      injector.replace(cache);
    }
    return child;
  }

  Task fork(Task parent, int spaceId) {
    Task child = clone(parent);
    child.moveTo(parent.space().fork(spaceId, memoryOf(child)));
    return child;
  }

  void end(Task task) {
    Libc.kill(task.tid, Signals.KILL);
    tasks.take(stop -> stop.tid() == task.tid && stop.reason() == Stop.Reason.ENDED, true);
    tasks.remove(task);
    task.moveTo(null);
  }

  @Override
  public void close() {
    List.copyOf(tasks.all()).forEach(this::end);
    caches.close();
    shared.shared.close();
    ptrace.close();
  }

  private Task clone(Task parent) {
    long pid;
    try (Injector injector = injector(parent)) {
      pid = injector.call(Syscall.CLONE, CLONE_PARENT | Signals.CHLD, 0, 0, 0, 0);
    }
    if (pid < 0) {
      throw new RecordingFailure("cannot start a process: " + Libc.describe(pid));
    }
    Task child = tasks.add(parent.child((int) pid, false));
    tasks.takeNew();
    tasks.await(child);
    child.setRegisters(parent.registers().copy());
    return child;
  }

  private void confine(Injector injector) {
    int[][] filter = {
      {LOAD, 0, PC_AT + Integer.BYTES},
      {JUMP_IF_EQUAL, 1, (int) (Injector.EXEMPT_PC >>> Integer.SIZE)},
      {RETURN, 0, ALLOW},
      {RETURN, 0, KILL_PROCESS}
    };
    ByteBuffer program =
        ByteBuffer.allocate(FILTER_AT + filter.length * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    program.putLong(filter.length).putLong(Layout.FILTER + FILTER_AT);
    for (int[] step : filter) {
      program.putShort((short) step[0]).put((byte) 0).put((byte) step[1]).putInt(step[2]);
    }
    shared.write(Layout.FILTER, program.array());
    injector.call(Syscall.PRCTL, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    long result = injector.call(Syscall.PRCTL, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, Layout.FILTER);
    if (result != 0) {
      throw new RecordingFailure(
          "a trace's code is only run confined, and seccomp fails here: " + Libc.describe(result));
    }
  }

  private static GuestMemory memoryOf(Task task) {
    GuestMemory memory = GuestMemory.open(task.tid);
    if (memory == null) {
      throw new RecordingFailure("cannot open " + Proc.path(task.tid, "mem"));
    }
    return memory;
  }
}
