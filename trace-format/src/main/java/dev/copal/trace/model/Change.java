package dev.copal.trace.model;

import java.util.List;

/**
 * One thing that the kernel did, in the thread and address space that run at the time. {@link
 * Effect}s are stored in segments, {@link SyscallEdge}s are {@code Trace#syscalls}, and the rest is
 * {@code Trace#history}. Ranges end before {@code end}.
 */
@SuppressWarnings("ArrayRecordComponent") // Bulk data, never compared or changed.
public sealed interface Change {
  /** A write to memory or registers. */
  sealed interface Effect extends Change {}

  /** The start or the end of a system call. */
  sealed interface SyscallEdge extends Change {}

  /**
   * Something that the recorder saw and that changes nothing. Notes are {@code Trace#notes}, and
   * traces of format 1 have none.
   */
  sealed interface Note extends Change {}

  record MemoryWrite(long address, byte[] bytes) implements Effect {}

  /** A write of one register of one slot. */
  record RegisterWrite(int slot, long value) implements Effect {}

  /**
   * Every register gets a value. All of them count as written if {@code fresh}, as at the start of
   * a thread or a program; otherwise those that change do.
   */
  record RegistersSet(long[] registers, boolean fresh) implements Effect {}

  /**
   * The thread's turn is over. This step writes nothing, so that the time after each of a thread's
   * effects is still that thread's. Traces of format 1 have none.
   */
  record SwitchedOut() implements Effect {}

  /** At the time of the {@code syscall} instruction. */
  record SyscallEntry(long number, String name, long[] arguments) implements SyscallEdge {}

  /**
   * The thread's latest call returns. If that was an exec, the thread may have a new id by now.
   *
   * @param writesKnown false if it may have written memory that the trace does not show
   */
  record SyscallReturn(int enteredByTid, long result, boolean writesKnown) implements SyscallEdge {}

  /**
   * The first step of a thread, which starts a process if its tid is its pid. The first process has
   * none: it starts with an {@link Exec}.
   *
   * @param parent whose address space this one's is a copy of, unless it is the same
   */
  record ThreadStart(GuestThread parent) implements Change {}

  /**
   * Only in an {@code Opening}: the thread's process was already running this program.
   *
   * @param parentPid 0 for the first process
   */
  record ProcessFound(int parentPid, String executable, List<byte[]> arguments) implements Change {}

  /** Only in an {@code Opening}: the thread was already there. Its parent is 0 if not known. */
  record ThreadFound(int parentTid) implements Change {}

  /**
   * Only in an {@code Opening}: private pages were written before the trace starts.
   *
   * @param source where {@code Contents} has their bytes, with their addresses as offsets
   */
  record Restored(long start, long end, int source) implements Change {}

  /**
   * The step has what the kernel writes as the thread leaves its address space, by exit or exec.
   */
  record LastWrites() implements Change {}

  /** The last step of a thread. */
  record ThreadExit() implements Change {}

  /** In the last step of a process's last thread. {@code signal} is 0 if it exited by itself. */
  record ProcessExit(int exitCode, int signal) implements Change {}

  /**
   * The process starts a program in a new and empty address space, which this step then fills.
   *
   * @param formerTid the thread that called exec, which goes on under the process's id
   */
  record Exec(int formerTid, String executable, List<byte[]> arguments) implements Change {}

  /**
   * A signal is delivered, at the step's {@code pc}.
   *
   * @param fault whether an instruction raised it; only then is {@code address} (si_addr) given
   * @param handler where the thread goes on, or 0 if no handler ran
   */
  record Signal(int number, String name, int code, boolean fault, long address, long handler)
      implements Change {}

  /** Comes before any mention of the object. */
  record Described(MemoryObject object) implements Change {}

  /** Replaces whatever was in the range. */
  record Mapped(Mapping mapping) implements Change {}

  record Unmapped(long start, long end) implements Change {}

  record Protected(long start, long end, int protection) implements Change {}

  /** Mappings and their contents move, replacing whatever was at {@code to}. */
  record Moved(long start, long end, long to) implements Change {}

  /** Private pages in the range lose what was written to them, and follow their object again. */
  record Discarded(long start, long end) implements Change {}

  /**
   * Private pages in the range keep their bytes and stop following their object, as if they had
   * been written. The kernel copies pages so for {@code MAP_POPULATE} and {@code mlock}, among
   * others. It is logged only once that matters: before the object can change.
   */
  record Copied(long start, long end) implements Change {}

  /**
   * A mapped object changes by other means than a mapping: a write to the file, say.
   *
   * @param source where {@code Contents} has the new bytes, at the same offsets; {@link
   *     MemoryObject#NONE} for zeros
   */
  record ObjectWrite(int object, long start, long end, int source) implements Change {}

  /** The trace may be missing something here, or the guest was treated specially. */
  record Warning(String text) implements Change {}

  /**
   * A reading of the real clock, at this tick or just before it.
   *
   * @param micros since 1970; never less than in the reading before
   * @param callNanos how long the system call that returns in this step took, or {@link #NO_CALL}
   */
  record Clock(long micros, long callNanos) implements Note {
    public static final long NO_CALL = -1;
  }

  /**
   * A descriptor that this step has made, or that was open when the trace starts.
   *
   * @param path as {@code /proc/PID/fd} gives it; empty if that is hidden
   * @param closesOnExec false if the call that made it has flags that tell
   * @param likeOutput whether the recorded command's standard output had that path
   * @param likeError likewise its standard error
   */
  record DescriptorSeen(
      int number, String path, boolean closesOnExec, boolean likeOutput, boolean likeError)
      implements Note {}

  /** A thread of this process has this name from now on. A new thread has that of its parent. */
  record ThreadNamed(int tid, String name) implements Change {}
}
