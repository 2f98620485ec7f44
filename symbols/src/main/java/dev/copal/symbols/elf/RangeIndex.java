package dev.copal.symbols.elf;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds values by address among ranges that may nest or overlap. */
public final class RangeIndex<T> {
  public record Entry<T>(long start, long end, T value) {}

  private final List<Entry<T>> entries;
  private final long[] starts;

  /** The highest end among the entries up to each index, which tells a search when to stop. */
  private final long[] reach;

  public RangeIndex(List<Entry<T>> unsorted) {
    entries = new ArrayList<>(unsorted);
    entries.sort((a, b) -> Long.compare(a.start(), b.start()));
    starts = new long[entries.size()];
    reach = new long[entries.size()];
    long highest = Long.MIN_VALUE;
    for (int i = 0; i < starts.length; i++) {
      starts[i] = entries.get(i).start();
      highest = Math.max(highest, entries.get(i).end());
      reach[i] = highest;
    }
  }

  /** The value of the range that starts last among those that hold the address. */
  public @Nullable T find(long address) {
    for (int i = floor(starts, starts.length, address); i >= 0 && reach[i] > address; i--) {
      if (entries.get(i).end() > address) {
        return entries.get(i).value();
      }
    }
    return null;
  }

  public List<T> values() {
    return entries.stream().map(Entry::value).toList();
  }

  /** The last index below {@code count} whose value is at most the key, or -1. */
  public static int floor(long[] sorted, int count, long key) {
    int low = 0;
    int high = count;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (sorted[middle] <= key) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low - 1;
  }
}
