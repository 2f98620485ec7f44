package dev.copal.program.divert;

import dev.copal.index.lookup.ThreadState;
import dev.copal.program.Program;
import dev.copal.program.io.StandardStream;
import dev.copal.trace.model.GuestThread;
import java.util.Set;
import java.util.function.BiConsumer;

/**
 * A copy of one thread and its process as they were at some time, in which code can run. Nothing
 * that it does reaches the trace or the world. For one thread at a time.
 */
public interface Diversion extends AutoCloseable {
  /**
   * Makes diversions. It runs the code of a trace, so only a request to call a function may use it.
   */
  @FunctionalInterface
  interface Source {
    /**
     * Copies the process of {@code thread} as it was at {@code time}.
     *
     * @throws IllegalArgumentException with a message for the user, if there can be none
     */
    Diversion open(Program program, GuestThread thread, long time);
  }

  /** How a run has ended. */
  sealed interface End {}

  record AtBreakpoint() implements End {}

  /** It has used up the instructions that it was given, and can go on. */
  record Paused() implements End {}

  /** It cannot go on. {@code why} is a clause, such as "it gets SIGSEGV". */
  record Stuck(String why) implements End {}

  ThreadState registers();

  void setRegisters(ThreadState state);

  /** As many of the bytes as are mapped. */
  byte[] read(long address, int length);

  /** False, with nothing written, unless all the bytes are mapped. */
  boolean write(long address, byte[] bytes);

  /**
   * Runs the thread alone, for at least one instruction and at most some. A system call counts as
   * many, since it takes as long. No signal is delivered.
   */
  End run(
      Set<Long> breakpoints, long mostInstructions, BiConsumer<StandardStream, byte[]> printing);

  @Override
  void close();
}
