package dev.copal.index.lookup.memory;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.Timed;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Everywhere that some bytes of an address space could have been read or written from, up to a
 * time: in ancestors before a fork, at other addresses before a move, through other mappings of a
 * shared object.
 */
final class ByteAncestry {
  /** The part of a {@link Change.ObjectWrite} that shows at some of the addresses asked about. */
  record ObjectChange(Timed cause, long stamp, int source, long offset, long start, long end) {}

  final Set<Span> spans = new LinkedHashSet<>();

  /** Those that overlap one another are in order of time. */
  final Set<ObjectChange> objectChanges = new LinkedHashSet<>();

  private final AddressSpaces spaces;
  private final AccessSearch search;
  private final Stamps stamps;
  private final boolean write;
  private final long notBefore;

  /** Sources of writes or of reads, from a time on. */
  ByteAncestry(AddressSpaces spaces, AccessSearch search, boolean write, long fromTime) {
    this.spaces = spaces;
    this.search = search;
    this.stamps = search.stamps;
    this.write = write;
    this.notBefore = stamps.of(fromTime);
  }

  /** Adds the sources of what is in a range just before a tick, and returns its regions. */
  List<Region> add(Space asked, long start, long end, long time) {
    Space space = asked.asOf(time);
    List<Region> regions = space.at(time).within(start, end);
    for (Region region : regions) {
      if (region.shared()) {
        addObject(region, stamps.of(time));
        continue;
      }
      lineage(space, region, time).forEach(this::add);
      if (write && !region.restored() && changes(region.object())) {
        addFollowedObject(space, region, time);
      }
    }
    return regions;
  }

  /** The stamp of the first write to the private page of an address, or else that of the time. */
  long firstWriteToPage(Space asked, long address, long time) {
    Space space = asked.asOf(time);
    long page = address & -Mapping.PAGE_SIZE;
    List<Span> own = new ArrayList<>();
    for (Region region : space.at(time).within(page, page + Mapping.PAGE_SIZE)) {
      own.addAll(lineage(space, region, time));
    }
    AccessSearch.Found first = search.nearest(own, true, false);
    return first == null ? stamps.of(time) : first.stamp();
  }

  private boolean changes(int object) {
    return object != MemoryObject.NONE
        && !(spaces.aliasesOf(object).isEmpty() && spaces.writesTo(object).isEmpty());
  }

  /** A private page shows its object's changes until the kernel or the first write copies it. */
  private void addFollowedObject(Space space, Region region, long time) {
    for (long at = region.start(); at < region.end(); ) {
      Region part = region.clip(at, (at & -Mapping.PAGE_SIZE) + Mapping.PAGE_SIZE);
      addObject(part, Math.min(firstWriteToPage(space, at, time), stamps.of(region.copiedAt())));
      at = part.end();
    }
  }

  private void addObject(Region region, long before) {
    long first = region.offset();
    long limit = first + region.end() - region.start();
    long toAsked = region.start() - first;
    for (AddressSpaces.Alias alias : spaces.aliasesOf(region.object())) {
      Mapping mapping = alias.mapping();
      long toAlias = mapping.start() - mapping.offset();
      add(
          new Span(
              alias.space(),
              Math.max(mapping.start(), first + toAlias),
              Math.min(mapping.end(), limit + toAlias),
              stamps.of(alias.fromTime()),
              Math.min(stamps.of(alias.toTime()), before),
              toAsked - toAlias));
    }
    for (Timed timed : write ? spaces.writesTo(region.object()) : List.<Timed>of()) {
      long stamp = stamps.of(timed.time());
      if (timed.change() instanceof Change.ObjectWrite change
          && stamp >= notBefore
          && stamp < before) {
        long from = Math.max(first, change.start());
        long to = Math.min(limit, change.end());
        if (from < to) {
          objectChanges.add(
              new ObjectChange(timed, stamp, change.source(), from, from + toAsked, to + toAsked));
        }
      }
    }
  }

  private void add(Span span) {
    if (span.start() < span.end() && Math.max(span.from(), notBefore) < span.to()) {
      spans.add(span.notBefore(notBefore));
    }
  }

  /** Where a private region's own pages have been, newest first. */
  private List<Span> lineage(Space space, Region region, long time) {
    List<Span> found = new ArrayList<>();
    long shift = 0;
    for (Region.Past past = region.past(); past != null; ) {
      Space parent = space == past.space() ? null : space.parent;
      long since = parent != null ? space.startTime : past.since();
      found.add(
          new Span(
              space.number,
              region.start() - shift,
              region.end() - shift,
              stamps.of(since),
              stamps.of(time),
              shift));
      time = since;
      if (parent != null) {
        space = parent;
      } else {
        shift += past.distance();
        past = past.earlier();
      }
    }
    return found;
  }
}
