package dev.copal.diagnosis.why;

import dev.copal.diagnosis.findings.Evidence;
import dev.copal.diagnosis.findings.Failure;
import dev.copal.diagnosis.findings.Finding;
import dev.copal.diagnosis.findings.FollowUp;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.program.names.SourcePlace;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a process ended, and why. Its strings may hold any characters of the guest's.
 *
 * @param crashed false if it exited by itself with no panic, or is still running when the trace
 *     ends
 * @param place where it failed, in the program's own code if that is on the stack
 * @param cause null if the trace does not show one
 * @param lead without a cause, where to look first
 * @param leading the errors that lead to the failure
 * @param otherFindings the other errors of the process
 * @param printed its last lines on standard error
 * @param others the other processes that crashed or were killed
 */
public record Explanation(
    ProcessImage process,
    int tid,
    boolean crashed,
    Failure failure,
    long time,
    SourcePlace place,
    @Nullable Moment cause,
    @Nullable Moment lead,
    List<Finding> leading,
    List<Finding> otherFindings,
    List<String> printed,
    List<StackLine> stack,
    List<Evidence> evidence,
    List<FollowUp> followUps,
    List<Other> others) {

  /** A frame, or with no place, {@code count} frames that are left out from {@code depth} on. */
  public record StackLine(int depth, @Nullable SourcePlace place, int count) {}

  /** A process that died, by a signal or else a panic; or one that is still running too. */
  public record Other(ProcessImage process, boolean died, @Nullable String signal) {}
}
