package dev.copal.trace.model;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A segment as the recorder collects it: the log that translated code wrote, and the events between
 * its records. A record is a block's id followed by its values, {@link Block#logWords} in all. The
 * log of a light segment has only inputs.
 */
public final class RawSegment {
  private static final int BYTES_OF_AN_EVENT = 64;
  private static final int USUAL_WORDS = 21 << 16;

  public long[] log = new long[1 << 17];
  public int words;
  public final List<Timeline.Placed> events = new ArrayList<>();
  public Block[] blocksById = {};
  public boolean light;
  private long eventBytes;

  /** Makes room for more words, and returns where in {@link #log()} to put them. */
  public int extend(int more) {
    if (log.length - words < more) {
      // A log that outgrows its first array nearly always fills a whole segment.
      log = Arrays.copyOf(log, Math.max(words + more, Math.max(USUAL_WORDS, log.length * 3 / 2)));
    }
    words += more;
    return words - more;
  }

  public long[] log() {
    return log;
  }

  /** Adds a record to the log. */
  public void add(long[] record) {
    int at = extend(record.length);
    System.arraycopy(record, 0, log, at, record.length);
  }

  public void add(Event event) {
    events.add(new Timeline.Placed(words, event));
    eventBytes += BYTES_OF_AN_EVENT;
    if (event instanceof Event.Checkpoint) {
      eventBytes += Register.SLOTS * Long.BYTES;
    } else if (event instanceof Event.Saved(List<Change.MemoryWrite> writes)) {
      writes.forEach(write -> eventBytes += write.bytes().length);
    } else if (event instanceof Event.KernelStep step) {
      for (Change change : step.changes()) {
        eventBytes +=
            switch (change) {
              case Change.MemoryWrite write -> BYTES_OF_AN_EVENT + write.bytes().length;
              case Change.RegistersSet _ -> Register.SLOTS * Long.BYTES;
              default -> BYTES_OF_AN_EVENT;
            };
      }
    }
  }

  public int words() {
    return words;
  }

  /** Drops a record and all that follows it, and the remarks about it. */
  public void cutBefore(int position) {
    words = position;
    events.removeIf(
        placed ->
            placed.position() > position
                || (placed.position() == position && placed.event() instanceof Event.Remark));
  }

  public boolean isEmpty() {
    return events.isEmpty();
  }

  /** About how much memory it holds. */
  public long bytes() {
    return (long) words * Long.BYTES + eventBytes;
  }

  /** Names the blocks that the log mentions. Those entries of the array must not change again. */
  public void seal(Block[] blocks) {
    blocksById = blocks;
  }

  public void clear() {
    words = 0;
    eventBytes = 0;
    events.clear();
  }
}
