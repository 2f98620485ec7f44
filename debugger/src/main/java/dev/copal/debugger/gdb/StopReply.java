package dev.copal.debugger.gdb;

import dev.copal.debugger.gdb.protocol.GdbSignals;
import dev.copal.debugger.gdb.protocol.Resume;
import dev.copal.program.navigation.Position;

/**
 * Where a resumed program stops, and what gdb is told.
 *
 * @param signal in gdb's numbering
 * @param reason a stop reply's {@code name:value;}, or empty
 * @param remark a line for the console, or empty
 */
record StopReply(Position position, int signal, String reason, String remark) {
  /** Stands for no reason, in a stop that only ends gdb's step over a breakpoint. */
  static final String NOWHERE = "nowhere";

  /** Stands for the reason that names the position's program. */
  static final String EXEC = "exec";

  private static final String NO_HISTORY = "No more reverse-execution history.";

  static StopReply trap(Position position, String reason) {
    return new StopReply(position, GdbSignals.TRAP, reason, "");
  }

  /** gdb reads the list of libraries, and resumes as it would have. */
  static StopReply librariesChanged(Position position) {
    return trap(position, "library:;");
  }

  static StopReply signal(Position position, int signal) {
    return new StopReply(position, signal, "", "");
  }

  /**
   * gdb 13 hangs at its next resume if it meets the end of history while it steps over a
   * breakpoint. So a lone thread's step gets a plain stop, and gdb's words come from us.
   */
  static StopReply edge(Position position, Resume resume, String remark) {
    if (resume.isLoneStep()) {
      return new StopReply(position, GdbSignals.NONE, "", (remark + "\n\n" + NO_HISTORY).strip());
    }
    return new StopReply(
        position,
        GdbSignals.TRAP,
        resume.backward() ? "replaylog:begin;" : "replaylog:end;",
        remark);
  }

  long time() {
    return position.time();
  }
}
