package dev.copal.diagnosis.diff;

import dev.copal.diagnosis.findings.Operand;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.Tick;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.origin.OriginStep;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One place where the runs differ.
 *
 * @param instruction the last that both ran, if their paths part
 * @param decider what chose between them, if that was found
 */
public record Divergence(
    Kind kind,
    ThreadName who,
    @Nullable String instruction,
    @Nullable Decider decider,
    Side first,
    Side second) {
  /** What differs. */
  public enum Kind {
    /** The thread goes on at different instructions. */
    PATH,
    /** The thread ends by itself in one run, and goes on in the other. */
    END,
    OUTPUT,
    STATUS,
    /** The thread is ended from outside in one run, and goes on in the other. */
    KILLED
  }

  /** A thread by its place in the tree of creation: "1.2" is the second that the first made. */
  public record ThreadName(String path, boolean process) {}

  /** What got different inputs in the two runs. */
  public sealed interface Decider {
    record Instruction(String text, Spot spot) implements Decider {}

    /** The runtime's code, after the program's last shared call or return. */
    record InRuntime(boolean afterReturn) implements Decider {}
  }

  /**
   * What one run did.
   *
   * @param values the inputs of the deciding instruction
   * @param origin how the value that differs came about, the latest first
   */
  public record Side(
      Spot spot, Outcome outcome, List<Operand> values, List<Hop> origin, List<Remark> remarks) {}

  /** One line of an origin. */
  public sealed interface Hop {
    long time();

    /**
     * An origin step that put the value somewhere.
     *
     * @param spot null for bytes that no code put there
     * @param from the memory that it was copied from, if any
     */
    record Write(OriginStep step, @Nullable Spot spot, Operand to, @Nullable Operand from)
        implements Hop {
      @Override
      public long time() {
        return step.time();
      }
    }

    /** Stands for the middle of a long origin. */
    record Gap(long time, int count) implements Hop {}
  }

  /** Something nearby that may explain the difference. */
  public sealed interface Remark {
    /** The program's line that led to library code. */
    record CalledFrom(SourcePlace place) implements Remark {}

    /** A system call that failed in this run only. {@code path} is what it opened, if anything. */
    record FailedCall(SystemCall call, @Nullable String path, long errno) implements Remark {}

    /** A thread read a variable and wrote it back, over another thread's write. */
    record LostUpdate(Spot write, Operand variable, long readTime, Tick lost) implements Remark {}
  }
}
