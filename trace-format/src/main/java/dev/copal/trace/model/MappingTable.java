package dev.copal.trace.model;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The mappings of one address space at one time. */
public final class MappingTable {
  private final TreeMap<Long, Mapping> byStart = new TreeMap<>();

  public MappingTable copy() {
    MappingTable copy = new MappingTable();
    copy.byStart.putAll(byStart);
    return copy;
  }

  public @Nullable Mapping at(long address) {
    Map.Entry<Long, Mapping> entry = byStart.floorEntry(address);
    return entry != null && address < entry.getValue().end() ? entry.getValue() : null;
  }

  public Collection<Mapping> all() {
    return Collections.unmodifiableCollection(byStart.values());
  }

  /** What is mapped between two addresses, clipped to them, in order. */
  public List<Mapping> within(long start, long end) {
    return overlapping(start, end).stream().map(mapping -> mapping.clip(start, end)).toList();
  }

  /** Follows a change of mappings, and ignores any other change. */
  public void apply(Change change) {
    switch (change) {
      case Change.Mapped(Mapping mapping) -> put(mapping);
      case Change.Unmapped(long start, long end) -> remove(start, end);
      case Change.Protected(long start, long end, int protection) ->
          within(start, end).forEach(part -> put(part.withProtection(protection)));
      case Change.Moved(long start, long end, long to) -> {
        List<Mapping> parts = within(start, end);
        remove(start, end);
        remove(to, to + end - start);
        parts.forEach(part -> put(part.movedBy(to - start)));
      }
      default -> {}
    }
  }

  private List<Mapping> overlapping(long start, long end) {
    if (start >= end) {
      return List.of();
    }
    Mapping first = at(start);
    return new ArrayList<>(byStart.subMap(first == null ? start : first.start(), end).values());
  }

  private void put(Mapping mapping) {
    remove(mapping.start(), mapping.end());
    byStart.put(mapping.start(), mapping);
  }

  private void remove(long start, long end) {
    for (Mapping mapping : overlapping(start, end)) {
      byStart.remove(mapping.start());
      if (mapping.start() < start) {
        byStart.put(mapping.start(), mapping.clip(mapping.start(), start));
      }
      if (mapping.end() > end) {
        byStart.put(end, mapping.clip(end, mapping.end()));
      }
    }
  }
}
