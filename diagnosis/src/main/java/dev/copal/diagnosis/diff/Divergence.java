package dev.copal.diagnosis.diff;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One place where the runs differ.
 *
 * @param who the thread or process, named by its place in the tree of creation
 * @param instruction the last that both ran, if their paths part
 * @param deciding the instruction whose inputs differed, if one was found
 */
public record Divergence(
    Kind kind,
    String who,
    @Nullable String instruction,
    @Nullable String deciding,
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

  /**
   * What one run did.
   *
   * @param outcome a verb phrase
   * @param values the inputs of the deciding instruction
   * @param origin how the value that differs came about, the latest step first
   * @param remarks the program's call of library code, failed system calls and lost updates
   */
  public record Side(
      Spot spot, String outcome, List<String> values, List<Hop> origin, List<String> remarks) {}

  /** One step of an origin. {@code where} is empty for bytes that no code put there. */
  public record Hop(long time, String where, String what) {}
}
