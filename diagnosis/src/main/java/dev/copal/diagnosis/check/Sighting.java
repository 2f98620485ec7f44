package dev.copal.diagnosis.check;

import dev.copal.diagnosis.findings.Deed;
import dev.copal.diagnosis.findings.FindingKind;
import dev.copal.diagnosis.findings.Subject;
import dev.copal.diagnosis.shadow.Birth;
import dev.copal.diagnosis.shadow.HeapBlocks;
import dev.copal.diagnosis.threads.LockOrder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An error as the replay meets it: times and addresses, and no names yet. */
record Sighting(FindingKind kind, Deed deed, long time, long address, long bytes, Detail detail) {
  /** What else has a part in it. */
  sealed interface Detail {}

  /** {@code byTag} is false if only the address points to the block. */
  record OfBlock(long start, long size, long time, long freeTime, boolean inArena, boolean byTag)
      implements Detail {
    static OfBlock of(HeapBlocks blocks, int row, boolean byTag) {
      return new OfBlock(
          blocks.start(row),
          blocks.size(row),
          blocks.time(row),
          blocks.freeTime(row),
          blocks.family(row) == HeapBlocks.Family.ARENA,
          byTag);
    }
  }

  /**
   * {@code doubtful} says that the compiler may have meant the next variable, which only the source
   * can tell.
   */
  record OfVariable(Subject variable, boolean doubtful) implements Detail {}

  /** {@code pointer} is the slot that holds the pointer into the frame. */
  record OfDeadFrame(Subject variable, long returnSlot, int pointer) implements Detail {}

  /** {@code call} is the system call that is given the value, if one is. */
  record OfUnset(Birth birth, @Nullable String call) implements Detail {}

  /** A list of locks is null if it is no longer known. */
  record OfRace(
      long otherTime,
      boolean otherWrites,
      @Nullable List<Long> locks,
      @Nullable List<Long> otherLocks)
      implements Detail {}

  record OfLockOrder(List<LockOrder.Edge> cycle) implements Detail {}

  /** {@code reopenTime} is that of the descriptor that has the number now, or -1. */
  record OfDescriptor(String call, long openTime, long closeTime, long reopenTime)
      implements Detail {}

  /** Nothing is known but the address. */
  record OfNothing() implements Detail {}
}
