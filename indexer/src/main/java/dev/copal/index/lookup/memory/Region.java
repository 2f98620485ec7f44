package dev.copal.index.lookup.memory;

import dev.copal.index.Recording;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import org.jspecify.annotations.Nullable;

/**
 * A range of an address space whose pages share a mapping, or the lack of one, and a past.
 *
 * @param mappedSince when the mapping took its present form
 * @param copiedAt when its pages were {@link Change.Copied}, or {@link Recording#NEVER}
 */
record Region(
    long start, long end, @Nullable Mapping mapping, long mappedSince, Past past, long copiedAt) {
  /**
   * Private pages have been at their addresses since a tick in an address space, which may be an
   * ancestor's. If {@code earlier} is given they moved there, by {@code distance}; else they were
   * new.
   *
   * @param source what has the bytes that they started with, if they were {@link Change.Restored}
   */
  record Past(Space space, long since, long distance, @Nullable Past earlier, int source) {
    Past(Space space, long since) {
      this(space, since, 0, null, MemoryObject.NONE);
    }
  }

  static Region fresh(Space space, long time, long start, long end, @Nullable Mapping mapping) {
    return new Region(start, end, mapping, time, new Past(space, time), Recording.NEVER);
  }

  int object() {
    return mapping == null ? MemoryObject.NONE : mapping.object();
  }

  long offset() {
    return mapping == null ? 0 : mapping.offset();
  }

  boolean shared() {
    return mapping != null && mapping.shared() && mapping.object() != MemoryObject.NONE;
  }

  Region clip(long from, long to) {
    if (from <= start && end <= to) {
      return this;
    }
    Mapping part = mapping == null ? null : mapping.clip(from, to);
    return new Region(Math.max(start, from), Math.min(end, to), part, mappedSince, past, copiedAt);
  }

  Region moved(Space space, long time, long distance) {
    Mapping moved = mapping == null ? null : mapping.movedBy(distance);
    return new Region(
        start + distance,
        end + distance,
        moved,
        time,
        new Past(space, time, distance, past, past.source()),
        copiedAt);
  }

  Region withProtection(long time, int protection) {
    return mapping == null || mapping.protection() == protection
        ? this
        : new Region(start, end, mapping.withProtection(protection), time, past, copiedAt);
  }

  Region discarded(Space space, long time) {
    return new Region(start, end, mapping, mappedSince, new Past(space, time), Recording.NEVER);
  }

  Region copied(long time) {
    return new Region(start, end, mapping, mappedSince, past, Math.min(copiedAt, time));
  }

  Region restoredFrom(Space space, long time, int source) {
    return new Region(
        start, end, mapping, mappedSince, new Past(space, time, 0, null, source), copiedAt);
  }

  boolean restored() {
    return past.source() != MemoryObject.NONE;
  }

  /** The address that its first byte had when the trace started. */
  long restoredAt() {
    long address = start;
    for (Past step = past; step != null; step = step.earlier()) {
      address -= step.distance();
    }
    return address;
  }
}
