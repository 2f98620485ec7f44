package dev.copal.index.tables;

import java.util.Arrays;

/** A hash table whose rows are a key and a fixed number of other words, all in one array. */
final class LongRows {
  private static final int FIRST_CAPACITY = 64;
  private static final long GOLDEN_RATIO = 0x9e3779b97f4a7c15L;

  private final int width;

  /** Replaced as the table grows, so read it after {@link #row}. The first row is unused. */
  long[] words;

  private int[] slots = new int[2 * FIRST_CAPACITY];
  private int shift = Long.numberOfLeadingZeros(slots.length - 1);
  private int end;

  LongRows(int width) {
    this.width = width;
    words = new long[FIRST_CAPACITY * width];
    end = width;
  }

  /** Where a key's row starts. A new row is all zeros after its key. */
  int row(long key) {
    int slot = slotOf(key);
    return slots[slot] != 0 ? slots[slot] : add(key);
  }

  /** Where a key's row starts, or else a row of zeros. */
  int find(long key) {
    return slots[slotOf(key)];
  }

  long[] sortedKeys() {
    long[] keys = new long[end / width - 1];
    Arrays.setAll(keys, i -> words[(i + 1) * width]);
    Arrays.sort(keys);
    return keys;
  }

  void clear() {
    Arrays.fill(words, 0, end, 0);
    Arrays.fill(slots, 0);
    end = width;
  }

  private int slotOf(long key) {
    int mask = slots.length - 1;
    int slot = (int) ((key * GOLDEN_RATIO) >>> shift);
    while (slots[slot] != 0 && words[slots[slot]] != key) {
      slot = (slot + 1) & mask;
    }
    return slot;
  }

  private int add(long key) {
    if (end == words.length) {
      words = Arrays.copyOf(words, Math.multiplyExact(2, words.length));
      slots = new int[2 * slots.length];
      shift--;
      for (int row = width; row < end; row += width) {
        slots[slotOf(words[row])] = row;
      }
    }
    int row = end;
    end += width;
    slots[slotOf(key)] = row;
    words[row] = key;
    return row;
  }
}
