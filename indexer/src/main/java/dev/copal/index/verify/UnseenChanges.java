package dev.copal.index.verify;

import dev.copal.base.Cancellation;
import dev.copal.index.Recording;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.Timed;
import java.util.ArrayDeque;
import java.util.Deque;

/** Finds the memory that changed with no write in the trace, by the reads that first saw that. */
public final class UnseenChanges {
  private UnseenChanges() {}

  /**
   * The writes that would make every read from a time on agree with memory, in order. Each has the
   * time of the instruction that it must precede.
   */
  public static Deque<Timed> from(Recording recording, long time) {
    Deque<Timed> writes = new ArrayDeque<>();
    if (arePossible(recording)) {
      MemoryCheck check = new MemoryCheck(recording);
      check.mendFrom(time, writes::add);
      for (int number = 0; number < recording.trace().segments().size(); number++) {
        Cancellation.check();
        check.check(recording.trace().segment(number));
      }
    }
    return writes;
  }

  /** A second thread can see what the kernel writes before the trace has it. */
  private static boolean arePossible(Recording recording) {
    return recording.systemCalls().countWithUnknownWrites() > 0
        || recording.processes().threads().size() > 1
        || recording.trace().history().stream()
            .anyMatch(
                timed ->
                    timed.change() instanceof Change.Mapped(var mapping)
                        && mapping.shared()
                        && mapping.object() != MemoryObject.NONE);
  }
}
