package dev.copal.diagnosis.findings;

import dev.copal.program.origin.Place;
import java.util.OptionalInt;

/** A question that would take the user further. */
public sealed interface FollowUp {
  record Origin(Place place, long time) implements FollowUp {}

  /** {@code pid} is empty if the trace has only one process. */
  record Writes(long address, long size, OptionalInt pid) implements FollowUp {}

  /** {@code tid} is empty for the thread that runs at that time. */
  record Locals(long time, int depth, OptionalInt tid) implements FollowUp {}
}
