package dev.copal.index.tables;

import static dev.copal.index.tables.Masks.LAST;
import static dev.copal.index.tables.Masks.LINE_BITS;

import dev.copal.trace.replay.Effects;

/**
 * A direct-mapped cache in front of a {@link PageTally}, so that most accesses cost one comparison
 * and three stores. Reads and writes of a line are separate entries:
 *
 * <pre>
 * | line:62, write:1, 1 | bytes | first tick:32, count:32 | last tick |
 * </pre>
 */
final class LineCache {
  private static final int ENTRY_BITS = 12;
  private static final int ENTRIES = 1 << ENTRY_BITS;
  private static final int WORDS = 4;
  private static final int BYTES = 1;
  private static final int COUNT = 2;
  private static final int LAST_TICK = 3;
  private static final int LINE_SIZE = 1 << LINE_BITS;

  private static final long WRITE = 2;
  private static final long VALID = 1;

  private final long[] entries = new long[ENTRIES * WORDS];
  private final int[] occupied = new int[ENTRIES];
  private int occupiedCount;
  private PageTally tally = new PageTally();

  /** Sends what follows to another tally. */
  void switchTo(PageTally other) {
    if (other != tally) {
      flush();
      tally = other;
    }
  }

  void flush() {
    for (int i = 0; i < occupiedCount; i++) {
      evict(occupied[i]);
      entries[occupied[i]] = 0;
    }
    occupiedCount = 0;
  }

  void addAll(Effects accesses) {
    for (int row = 0, rows = accesses.count(); row < rows; row++) {
      long address = accesses.address(row);
      int size = accesses.size(row);
      if (((int) address & LAST) + size <= LINE_SIZE) {
        addToLine(address, size, accesses.isWrite(row), accesses.tick(row));
      } else {
        tally.access(address, size, accesses.isWrite(row), accesses.tick(row));
      }
    }
  }

  private void addToLine(long address, int size, boolean write, int tick) {
    long[] entries = this.entries;
    long key = (address >> LINE_BITS) << 2 | (write ? WRITE : 0) | VALID;
    int at = ((int) (key >> 1 ^ key >> ENTRY_BITS) & (ENTRIES - 1)) * WORDS;
    if (entries[at] != key) {
      replace(at, key, tick);
    }
    entries[at + BYTES] |= (-1L >>> -size) << address;
    entries[at + COUNT]++;
    entries[at + LAST_TICK] = tick;
  }

  private void replace(int at, long key, int tick) {
    if (entries[at] == 0) {
      occupied[occupiedCount++] = at;
    } else {
      evict(at);
    }
    entries[at] = key;
    entries[at + BYTES] = 0;
    entries[at + COUNT] = (long) tick << Integer.SIZE;
  }

  private void evict(int at) {
    tally.access(
        entries[at] >> 2,
        (entries[at] & WRITE) != 0,
        entries[at + BYTES],
        entries[at + COUNT] & Integer.MAX_VALUE,
        (int) (entries[at + COUNT] >>> Integer.SIZE),
        (int) entries[at + LAST_TICK]);
  }
}
