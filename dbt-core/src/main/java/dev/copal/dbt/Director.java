package dev.copal.dbt;

import dev.copal.trace.model.Change;
import dev.copal.x86.HardwareReading;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Stands between a guest and the kernel: it says what becomes of each system call, and which thread
 * runs next. A directed guest makes no call that its director has not let through, and gets no
 * signal but its own faults and those that the director raises. Only the recorder's thread calls
 * this.
 */
public interface Director {
  /** What becomes of a system call. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  sealed interface Verdict {
    /** The thread stays before the call, and asks again in its next turn. */
    record Wait() implements Verdict {}

    /** The kernel never sees the call. The trace gets the notes with its return. */
    record Answer(long result, List<Change> notes) implements Verdict {
      public Answer(long result) {
        this(result, List.of());
      }
    }

    /** The kernel runs it, with these arguments. The guest and the trace see the original ones. */
    record Run(long[] arguments) implements Verdict {}
  }

  /** An ELF file is mapped for the first time. See {@link DebugFileFinder#find}. */
  void loaded(int object, String name, Path readable);

  /** Whether a thread's turn ends whenever it comes to the function at this offset of a file. */
  boolean stopsAt(int object, long offset);

  /** Likewise for the address just after an instruction that reads the hardware. */
  boolean stopsAfter(HardwareReading reading, int object, long nextPc);

  /** A thread has been made by the call that its parent is in. */
  void started(DirectedThread child, DirectedThread parent);

  /** A thread is before the first instruction of a program: the first, or that of an exec. */
  void executed(DirectedThread thread);

  /** A thread is at an instruction that makes a system call. */
  Verdict call(DirectedThread thread, Change.SyscallEntry entry);

  /** Gives the result that the guest sees of a call that has run. */
  long returned(DirectedThread thread, long result);

  /** A thread has used up its turn, or has come to where it stops. */
  void paused(DirectedThread thread);

  /** A thread is gone. {@code signal} is the one that killed its process with it, or 0. */
  void ended(DirectedThread thread, int signal);

  /** The ready thread that runs next. Null kills the guest. */
  @Nullable DirectedThread next();
}
