package dev.copal.dbt.kernel;

import dev.copal.base.syscalls.ByteRange;
import dev.copal.base.syscalls.WrittenRanges;
import dev.copal.dbt.context.TraceLog;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.Task;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Register;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Logs the kernel step in which a system call returns, with what the call wrote. */
public final class SyscallReturns {
  /** A call that wrote more takes several steps, so that it need not all be in memory at once. */
  private static final int MOST_BYTES_OF_A_STEP = 16 << 20;

  private final TraceLog log;

  public SyscallReturns(TraceLog log) {
    this.log = log;
  }

  /** Notes where a call has written by the time it returns this result, maybe to be restarted. */
  static void noteWrites(Task task, GuestSyscall call, long result) {
    WrittenRanges written = call.effects.exit(result, task.space().memory);
    call.written.addAll(written.ranges());
    call.writesKnown &= written.complete();
  }

  /** Ends a stopped thread's call. {@code changes} has what else it did, and is added to. */
  void complete(Task task, long result, List<Change> changes) {
    GuestSyscall call = Objects.requireNonNull(task.call);
    log.resume(task);
    List<Change> step = new ArrayList<>();
    long room = MOST_BYTES_OF_A_STEP;
    for (ByteRange range : call.written) {
      for (long done = 0; done < range.length(); ) {
        int wanted = (int) Math.min(range.length() - done, room);
        byte[] bytes = task.space().memory.read(range.address() + done, wanted);
        if (bytes.length > 0) {
          step.add(new Change.MemoryWrite(range.address() + done, bytes));
        }
        done += bytes.length;
        if (bytes.length < wanted) {
          long hidden = task.space().memory.hiddenFrom(range.address() + done);
          call.writesKnown &= hidden == 0;
          done = hidden == 0 ? range.length() : done + hidden;
        }
        room -= bytes.length;
        if (room == 0) {
          log.step(task, call.pc, step);
          log.cutIfDue();
          log.resume(task);
          step = new ArrayList<>();
          room = MOST_BYTES_OF_A_STEP;
        }
      }
    }
    step.addAll(changes);
    step.add(new Change.RegisterWrite(Register.RAX, result));
    step.add(new Change.SyscallReturn(task.tid, result, call.writesKnown));
    task.registers().set(Register.RAX, result);
    task.call = null;
    log.step(task, call.pc, step);
  }
}
