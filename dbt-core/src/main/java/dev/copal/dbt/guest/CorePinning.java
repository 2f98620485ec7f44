package dev.copal.dbt.guest;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.linux.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * Pins the tracer and the guest to one core, where a ptrace stop is several times cheaper. The
 * guest does not see that in its CPU count, because we correct what {@code sched_getaffinity} tells
 * it. A thread that sets its own affinity gets what it asks for.
 */
public final class CorePinning {
  private static final int MASK_BYTES = 1024;

  private final Tasks tasks;
  private byte @Nullable [] original;

  public CorePinning(Tasks tasks) {
    this.tasks = tasks;
  }

  public static boolean concerns(GuestSyscall call) {
    return call.number == Syscall.SCHED_GETAFFINITY || call.number == Syscall.SCHED_SETAFFINITY;
  }

  /** Lets the guest run, which may be waiting for this very core. */
  public static void giveWay() {
    Libc.syscall(Syscall.SCHED_YIELD, 0, 0);
  }

  /**
   * Pins this thread and the guest's to the current core. Threads that this one starts later would
   * inherit that one core, so start them first.
   */
  public void share() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment mask = arena.allocate(MASK_BYTES, Long.BYTES);
      MemorySegment core = arena.allocate(JAVA_INT);
      if (Libc.syscall(Syscall.SCHED_GETAFFINITY, 0, MASK_BYTES, mask.address(), 0) <= 0
          || Libc.syscall(Syscall.GETCPU, core.address(), 0, 0, 0) != 0) {
        return;
      }
      original = mask.toArray(JAVA_BYTE);

      BitSet one = new BitSet();
      one.set(core.get(JAVA_INT, 0));
      setAffinity(0, one.toByteArray());
      for (Task task : tasks.all()) {
        Libc.syscall(Syscall.SCHED_GETAFFINITY, task.tid, MASK_BYTES, mask.address(), 0);
        if (task.process.unrecorded == null && Arrays.equals(original, mask.toArray(JAVA_BYTE))) {
          task.affinity = original;
          setAffinity(task.tid, one.toByteArray());
        }
      }
    }
  }

  /** Gives this thread and the guest's their cores back. */
  public void release() {
    tasks.all().forEach(CorePinning::release);
    if (original != null) {
      setAffinity(0, original);
    }
  }

  /** Gives one thread its cores back. */
  public static void release(Task task) {
    if (task.affinity != null) {
      setAffinity(task.tid, task.affinity);
      task.affinity = null;
    }
  }

  /** Corrects what a call has just told the guest. */
  public void returned(Task task, GuestSyscall call, long result) {
    Task subject =
        !concerns(call) ? null : call.intArgument(0) == 0 ? task : tasks.get(call.intArgument(0));
    if (subject == null || subject.affinity == null || result < 0) {
      return;
    }
    if (call.number == Syscall.SCHED_SETAFFINITY) {
      subject.affinity = null;
    } else {
      task.space().memory.write(call.arguments[2], Arrays.copyOf(subject.affinity, (int) result));
    }
  }

  private static void setAffinity(int tid, byte[] cores) {
    try (Arena arena = Arena.ofConfined()) {
      long mask = arena.allocateFrom(JAVA_BYTE, Arrays.copyOf(cores, MASK_BYTES)).address();
      Libc.syscall(Syscall.SCHED_SETAFFINITY, tid, MASK_BYTES, mask, 0);
    }
  }
}
