package dev.copal.index.lookup;

import java.util.List;
import java.util.OptionalInt;

/**
 * A process running one program: from its fork or an exec to its next exec or its end.
 *
 * @param parentPid 0 for the first process
 * @param inherited whether it started with a fork and still runs its parent's program
 * @param endTime the tick that ended it, or {@code Recording#NEVER}
 * @param exitCode present if it exited in this program
 * @param signal present if one killed it in this program
 */
public record ProcessImage(
    int pid,
    int parentPid,
    int space,
    String executable,
    List<byte[]> arguments,
    boolean inherited,
    long startTime,
    long endTime,
    OptionalInt exitCode,
    OptionalInt signal) {
  ProcessImage ended(long time, OptionalInt code, OptionalInt killedBy) {
    return new ProcessImage(
        pid, parentPid, space, executable, arguments, inherited, startTime, time, code, killedBy);
  }
}
