package dev.copal.dbt.guest;

import dev.copal.base.syscalls.ByteRange;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A set of addresses or offsets. Ranges end before {@code end}. */
public final class RangeSet {
  private final TreeMap<Long, Long> ends = new TreeMap<>();

  /** Ranges that touch are joined. */
  public void add(long start, long end) {
    if (start < end) {
      remove(start, end);
      Map.Entry<Long, Long> before = ends.lowerEntry(start);
      Long after = ends.remove(end);
      ends.put(
          before != null && before.getValue() == start ? before.getKey() : start,
          after != null ? after : end);
    }
  }

  public boolean isEmpty() {
    return ends.isEmpty();
  }

  public void addAll(RangeSet other) {
    other.ends.forEach(this::add);
  }

  public void remove(long start, long end) {
    if (start >= end) {
      return;
    }
    split(start);
    split(end);
    ends.subMap(start, end).clear();
  }

  /** Adds, from {@code to} on, what the set has of a range. */
  public void copy(long start, long end, long to) {
    for (ByteRange part : within(start, end)) {
      add(part.address() - start + to, part.address() - start + to + part.length());
    }
  }

  /** The parts of a range that are in the set. */
  public List<ByteRange> within(long start, long end) {
    List<ByteRange> parts = new ArrayList<>();
    Long first = ends.floorKey(start);
    for (var range : ends.subMap(first == null ? start : first, Math.max(start, end)).entrySet()) {
      long from = Math.max(start, range.getKey());
      long to = Math.min(end, range.getValue());
      if (from < to) {
        parts.add(new ByteRange(from, to - from));
      }
    }
    return parts;
  }

  public List<ByteRange> all() {
    return within(0, Long.MAX_VALUE);
  }

  /** The parts of a range that are not in the set. */
  public List<ByteRange> missing(long start, long end) {
    RangeSet gaps = new RangeSet();
    gaps.add(start, end);
    within(start, end).forEach(part -> gaps.remove(part.address(), part.address() + part.length()));
    return gaps.all();
  }

  private void split(long at) {
    Map.Entry<Long, Long> around = ends.lowerEntry(at);
    if (around != null && around.getValue() > at) {
      ends.put(at, around.getValue());
      ends.put(around.getKey(), at);
    }
  }
}
