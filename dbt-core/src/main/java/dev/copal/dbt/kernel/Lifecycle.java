package dev.copal.dbt.kernel;

import dev.copal.base.ByteString;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.context.TraceLog;
import dev.copal.dbt.guest.CloneFlags;
import dev.copal.dbt.guest.CorePinning;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.GuestProcess;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.LastWrites;
import dev.copal.dbt.guest.ProcNotes;
import dev.copal.dbt.guest.RobustList;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.launch.JobControl;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.Stop;
import dev.copal.dbt.memory.MemoryCalls;
import dev.copal.dbt.memory.ProgramImage;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Register;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Threads and processes as they start, exec and end. */
public final class Lifecycle {
  private static final int CLONE3_CHILD_TID_AT = 16;

  private final RecorderContext context;
  private final Ptrace ptrace;
  private final Tasks tasks;
  private final TraceLog log;
  private final ProgramImage images;
  private final MemoryCalls memory;
  private final JobControl jobControl;

  private final Set<ByteString> told = new HashSet<>();
  private int spaces;

  /** The flags that the clone3 in progress asked for, if we changed them in its memory. */
  private long untracedFlags;

  public Lifecycle(
      RecorderContext context, ProgramImage images, MemoryCalls memory, JobControl jobControl) {
    this.context = context;
    this.ptrace = context.ptrace();
    this.tasks = context.tasks();
    this.log = context.log();
    this.images = images;
    this.memory = memory;
    this.jobControl = jobControl;
  }

  public int nextSpaceId() {
    return ++spaces;
  }

  static boolean clones(GuestSyscall call) {
    return switch (call.number) {
      case Syscall.CLONE, Syscall.CLONE3, Syscall.FORK, Syscall.VFORK -> true;
      default -> false;
    };
  }

  /** At a call's entry. A child that asked not to be traced would run unrecorded. */
  void prepare(Task task, GuestSyscall call, Registers real) {
    if (call.number == Syscall.CLONE) {
      int flags = call.i386 ? Register.RBX : Register.RDI;
      real.set(flags, real.get(flags) & ~CloneFlags.UNTRACED);
    } else if (call.number == Syscall.CLONE3 && (flags(task, call) & CloneFlags.UNTRACED) != 0) {
      untracedFlags = flags(task, call);
      task.space().memory.write(call.arguments[0], bytes(untracedFlags & ~CloneFlags.UNTRACED));
    } else if (call.number == Syscall.EXIT_GROUP) {
      task.process.threads.forEach(thread -> thread.state = Task.RunState.DYING);
    } else if (call.number == Syscall.EXECVE || call.number == Syscall.EXECVEAT) {
      task.writesAtExit = RobustList.writesAtExec(task);
    }
  }

  void returned(Task task, GuestSyscall call, long result) {
    switch (call.number) {
      case Syscall.SET_TID_ADDRESS -> task.clearTidAddress = call.arguments[0];
      case Syscall.SET_ROBUST_LIST ->
          task.robustListAddress = result == 0 ? call.arguments[0] : task.robustListAddress;
      case Syscall.EXECVE, Syscall.EXECVEAT -> task.writesAtExit = List.of();
      case Syscall.CLONE3 -> {
        restoreUntracedFlags(task, call);
        untracedFlags = 0;
      }
      default -> {}
    }
  }

  /** Takes on the child that a call has made. Returns whether the parent now waits for it. */
  boolean cloned(Task parent, GuestSyscall call) {
    long flags = flags(parent, call);
    int tid = ptrace.eventTid(parent.tid);
    Task child = tasks.add(parent.child(tid, (flags & CloneFlags.THREAD) != 0));
    child.vforkParent = (flags & CloneFlags.VFORK) != 0 ? parent : null;
    child.rseq = (flags & CloneFlags.VM) == 0 ? parent.rseq : null;
    try {
      start(child, parent, call, flags);
    } catch (Ptrace.Gone _) {
      child.state = Task.RunState.DYING;
    }
    jobControl.processesChanged(tasks);
    return (flags & CloneFlags.VFORK) != 0;
  }

  /** At the stop that reports a successful exec. */
  void executed(Task task) {
    task.callTimer.returned();
    int formerTid = task.tid;
    for (Task other : List.copyOf(task.process.threads)) {
      if (!other.equals(task)) {
        end(other, List.of());
      }
    }
    logLastWrites(task);
    task.writesAtExit = List.of();
    log.forget(task);
    tasks.remove(task);
    task.tid = task.process.pid;
    tasks.add(task);
    Change returned = new Change.SyscallReturn(formerTid, 0, true);
    List<Change> last = task.call == null ? List.of() : List.of(returned);
    task.call = null;
    task.dispatch = null;
    task.vforkParent = null;
    task.moveTo(null);
    task.clearTidAddress = 0;
    task.robustListAddress = 0;
    ptrace.resume(task.tid, Ptrace.Resume.TO_SYSCALL, 0);
    tasks.await(task);
    List<Change> changes = load(task, formerTid);
    changes.addAll(ProcNotes.name(task));
    changes.addAll(last);
    String why = task.process.unrecorded;
    if (why != null) {
      changes.add(notRecorded(task.process));
      log.keepRegisters(task);
    }
    log.step(task, task.pc(), changes);
    if (why != null) {
      CorePinning.release(task);
      ptrace.setRegisters(task.tid, task.registers());
      UnrecordedThreads.resume(ptrace, task, 0);
    }
  }

  /** Logs the first program, whose thread is stopped as its exec returns. */
  public void startProgram(Task task) {
    List<Change> changes = load(task, task.tid);
    ProgramImage.requireRecorded(task.process);
    changes.addAll(ProcNotes.name(task));
    changes.addAll(context.notes().descriptors(task));
    log.step(task, task.pc(), changes);
  }

  /** The warning for a program that runs unrecorded. The user is told once of each. */
  public Change notRecorded(GuestProcess process) {
    String text =
        "%s runs unrecorded, as %s".formatted(process.executable.decode(), process.unrecorded);
    if (told.add(process.executable)) {
      context.notices().accept(text);
    }
    return new Change.Warning(text);
  }

  private List<Change> load(Task task, int formerTid) {
    task.setRegisters(ptrace.registers(task.tid));
    task.state = Task.RunState.READY;
    List<Change> changes =
        context.clock().without(() -> images.load(task, nextSpaceId(), formerTid));
    context.direction().executed(task, changes);
    return changes;
  }

  /**
   * Logs the end of a dying thread. It first waits for the thread to be gone, since until then the
   * kernel may still write to its memory.
   */
  public void died(Task task, Stop stop) {
    GuestProcess process = task.process;
    Stop end = stop.reason() == Stop.Reason.ENDED ? stop : null;
    if (task.tid != process.pid) {
      end = end != null ? end : awaitEnd(task.tid);
    } else if (end != null) {
      // A leader is reported last, so the other threads have ended unreported.
      process.threads.stream()
          .filter(other -> !other.equals(task))
          .toList()
          .forEach(other -> end(other, List.of()));
    } else {
      // With other threads alive, a leader's end is not reported.
      while (process.threads.size() > 1
          && !tasks.hasStop(task)
          && "ZX".indexOf(Proc.state(process.pid, task.tid)) < 0) {
        CorePinning.giveWay();
      }
    }
    if (process.threads.size() > 1) {
      end(task, List.of());
      return;
    }
    end = end != null && task.tid == process.pid ? end : awaitEnd(process.pid);
    end(task, List.of(new Change.ProcessExit(end.exitCode(), end.fatalSignal())));
    process.end = end;
    jobControl.processesChanged(tasks);
  }

  private void start(Task child, Task parent, GuestSyscall call, long flags) {
    tasks.await(child);
    Registers registers = ptrace.registers(child.tid);
    registers.set(Register.RDI, parent.registers().get(Register.RDI));
    registers.set(Register.RBX, parent.registers().get(Register.RBX));
    child.setRegisters(registers);
    SignalThrottle.cloned(ptrace, parent, child);
    List<Change> changes = new ArrayList<>(List.of(new Change.ThreadStart(parent.identity())));
    if ((flags & CloneFlags.VM) != 0) {
      child.moveTo(parent.space());
    } else {
      child.moveTo(parent.space().fork(nextSpaceId(), openForked(child)));
      memory.forked(parent.space(), child, changes);
    }
    restoreUntracedFlags(child, call);
    long tidAddress =
        call.number == Syscall.CLONE3
            ? parent.space().memory.readLong(call.arguments[0] + CLONE3_CHILD_TID_AT)
            : call.arguments[3];
    if ((flags & CloneFlags.CHILD_SETTID) != 0) {
      child.space().memory.noteWritten(tidAddress, Integer.BYTES, changes);
    }
    context.direction().started(child, parent, changes);
    child.clearTidAddress = (flags & CloneFlags.CHILD_CLEARTID) != 0 ? tidAddress : 0;
    changes.add(new Change.RegistersSet(context.registers().all(child), true));
    log.step(child, call.pc, changes);
  }

  private GuestMemory openForked(Task child) {
    GuestMemory opened = GuestMemory.open(child.tid);
    if (opened != null) {
      return opened;
    }
    try (Injector injector = context.injector(child)) {
      return injector.openNonDumpable();
    }
  }

  private void end(Task task, List<Change> last) {
    task.state = Task.RunState.DYING;
    task.process.threads.remove(task);
    tasks.remove(task);
    if (!task.hasSpace()) {
      return;
    }
    logLastWrites(task);
    List<Change> ending = new ArrayList<>(List.of(new Change.ThreadExit()));
    ending.addAll(last);
    if (!tasks.all().isEmpty()) {
      ending.add(new Change.SwitchedOut());
    }
    log.step(task, lastPc(task), ending);
    log.forget(task);
    task.moveTo(null);
  }

  private void logLastWrites(Task task) {
    List<Change> changes = LastWrites.of(task, tasks);
    if (!changes.isEmpty()) {
      changes.addFirst(new Change.LastWrites());
      log.step(task, lastPc(task), changes);
    }
  }

  private static long lastPc(Task task) {
    return task.call != null ? task.call.pc : task.pc();
  }

  private Stop awaitEnd(int tid) {
    Stop end = tasks.take(stop -> stop.tid() == tid && stop.reason() == Stop.Reason.ENDED, true);
    if (end == null) {
      throw new RecordingFailure("lost track of thread " + tid);
    }
    return end;
  }

  private void restoreUntracedFlags(Task task, GuestSyscall call) {
    if (untracedFlags != 0) {
      task.space().memory.write(call.arguments[0], bytes(untracedFlags));
    }
  }

  private static long flags(Task task, GuestSyscall call) {
    return CloneFlags.of(call.number, call.arguments[0], task.space().memory);
  }

  private static byte[] bytes(long value) {
    return ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN).putLong(value).array();
  }
}
