package dev.copal.sql.duckdb;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** An immutable set of signed 64-bit integers, as sorted ranges that do not overlap. */
public final class Ranges {
  /** Both ends are included. */
  public record Range(long low, long high) {}

  public static final Ranges ALL = between(Long.MIN_VALUE, Long.MAX_VALUE);
  public static final Ranges NONE = new Ranges(List.of());

  private final List<Range> ranges;

  // The same again, since scans test every row.
  private final long[] lows;
  private final long[] highs;

  private Ranges(List<Range> ranges) {
    this.ranges = List.copyOf(ranges);
    lows = ranges.stream().mapToLong(Range::low).toArray();
    highs = ranges.stream().mapToLong(Range::high).toArray();
  }

  /** Empty if {@code low > high}. */
  public static Ranges between(long low, long high) {
    return new Ranges(low > high ? List.of() : List.of(new Range(low, high)));
  }

  public static Ranges union(List<Ranges> sets) {
    List<Range> merged = new ArrayList<>();
    for (Range next :
        sets.stream()
            .flatMap(set -> set.ranges.stream())
            .sorted(Comparator.comparingLong(Range::low))
            .toList()) {
      if (!merged.isEmpty() && next.low() <= merged.getLast().high()) {
        Range last = merged.removeLast();
        merged.add(new Range(last.low(), Math.max(last.high(), next.high())));
      } else {
        merged.add(next);
      }
    }
    return new Ranges(merged);
  }

  public Ranges intersect(Ranges other) {
    List<Range> common = new ArrayList<>();
    for (Range theirs : other.ranges) {
      for (int index = firstReaching(theirs.low());
          index < ranges.size() && ranges.get(index).low() <= theirs.high();
          index++) {
        Range ours = ranges.get(index);
        common.add(
            new Range(Math.max(ours.low(), theirs.low()), Math.min(ours.high(), theirs.high())));
      }
    }
    return new Ranges(common);
  }

  /** Whether any member is in {@code [low, high]}; a binary search that allocates nothing. */
  public boolean overlaps(long low, long high) {
    int index = lows.length == 1 ? 0 : firstReaching(low);
    return index < lows.length && lows[index] <= high && highs[index] >= low && low <= high;
  }

  public boolean contains(long value) {
    return overlaps(value, value);
  }

  public boolean isEmpty() {
    return ranges.isEmpty();
  }

  public boolean isAll() {
    return ranges.equals(ALL.ranges);
  }

  public List<Range> asList() {
    return ranges;
  }

  @Override
  public String toString() {
    return ranges.toString();
  }

  private int firstReaching(long value) {
    int low = 0;
    int high = highs.length;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (highs[middle] < value) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
}
