package dev.copal.diagnosis.why;

import dev.copal.index.lookup.ProcessImage;
import dev.copal.program.names.SourcePlace;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a process ended, and why. Its texts may hold any characters of the guest's.
 *
 * @param crashed false if it exited by itself with no panic, or is still running when the trace
 *     ends
 * @param failure where it happened, in the program's own code if that is on the stack
 * @param cause null if the trace does not show one
 * @param printed its last lines on standard error
 * @param queries SQL that goes further
 * @param others the other processes that crashed or were killed
 */
public record Explanation(
    ProcessImage process,
    int tid,
    boolean crashed,
    Moment failure,
    @Nullable Moment cause,
    List<String> printed,
    List<StackLine> stack,
    List<Section> sections,
    List<String> queries,
    List<Other> others) {

  /** Something that happened at a tick, in a process. */
  public record Moment(long time, int pid, SourcePlace place, String text) {}

  /** A finding, with the moments that show it, the latest first. */
  public record Section(String title, List<Moment> moments) {}

  /** A frame, or with no place, {@code count} frames that are left out from {@code depth} on. */
  public record StackLine(int depth, @Nullable SourcePlace place, int count) {}

  /** A process, and the signal or panic that ended it. */
  public record Other(ProcessImage process, String ending) {}
}
