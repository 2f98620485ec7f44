package dev.copal.index.verify;

import dev.copal.trace.model.Timed;
import java.util.List;
import java.util.Map;

/** What {@link Verifier} found. */
public sealed interface Verdict {
  /** Why a read may differ from the writes before it. */
  enum Exemption {
    UNKNOWN_CONTENTS("of memory whose contents are not recorded, such as [vvar]"),
    CHANGED_OUTSIDE("of shared memory that was changed outside the trace"),
    CALL_IN_FLIGHT("of bytes that another thread's system call was writing"),
    CALL_NEVER_RETURNED("while another thread was in a system call that never returned");

    private final String text;

    Exemption(String text) {
      this.text = text;
    }

    /** Goes on from "3 reads". */
    public String text() {
      return text;
    }
  }

  /**
   * Everything agrees.
   *
   * @param exempt how many reads differed for each reason
   * @param indexChecked false if the trace has no index, or a stale one
   */
  record Agrees(
      long reads,
      long checkpoints,
      Map<Exemption, Long> exempt,
      List<Timed> warnings,
      long callsWithUnknownWrites,
      boolean indexChecked)
      implements Verdict {}

  /** The first disagreement, described in one line. */
  record Disagrees(long time, String line) implements Verdict {}
}
