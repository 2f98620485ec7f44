package dev.copal.index.lookup.memory;

import dev.copal.index.Recording;
import dev.copal.index.lookup.Tick;
import dev.copal.index.lookup.memory.AccessSearch.Found;
import dev.copal.index.lookup.memory.ByteAncestry.ObjectChange;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.Timed;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.Trace;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * The memory of any address space at any time, and the accesses to it. All of these follow bytes
 * into the parent before a fork, through {@code mremap}, and through every mapping of a shared
 * object. A {@link Change.ObjectWrite} counts as a write by the kernel, clipped to the range.
 */
public final class Memory {
  /** Reads are done in pieces of this size, since each byte needs a stamp meanwhile. */
  private static final int PIECE = 1 << 20;

  /** Some of the bytes that are being followed forward, and the next version to look at. */
  private record Followed(long start, long end, long shift, long time, int version) {}

  private final Trace trace;
  private final AddressSpaces spaces;
  private final AccessSearch search;
  private final Stamps stamps;

  public Memory(Trace trace, AddressSpaces spaces, AccessSearch search) {
    stamps = search.stamps;
    if (trace.endTime() - stamps.origin() >= Stamps.MOST_TICKS) {
      throw new TraceException(
          "memory can only be looked up in a trace of fewer than " + Stamps.MOST_TICKS + " ticks");
    }
    this.trace = trace;
    this.spaces = spaces;
    this.search = search;
  }

  /**
   * What a range held just before a tick. It costs a replay of each segment in which some of it was
   * last written, so ask for no more than is needed.
   */
  public MemoryBytes read(int space, long address, int size, long time) {
    MemoryBytes result = new MemoryBytes(new byte[size], new BitSet());
    Space found = spaces.space(space);
    long end = endOf(address, size);
    for (long at = address; found != null && at < end; ) {
      int length = (int) Math.min(PIECE, end - at);
      readPiece(found, at, length, time, result, (int) (at - address));
      at += length;
    }
    return result;
  }

  /** The last write before a tick to the bytes that are then in a range. */
  public @Nullable Access lastWrite(int space, long address, long size, long time) {
    return last(true, space, address, size, time);
  }

  public @Nullable Access lastRead(int space, long address, long size, long time) {
    return last(false, space, address, size, time);
  }

  /**
   * The first write from a tick on to a range, whatever comes to be mapped there. If {@code mremap}
   * takes the bytes elsewhere first, the search goes with them.
   */
  public @Nullable Access nextWrite(int number, long address, long size, long time) {
    Space space = spaces.space(number);
    if (space == null) {
      return null;
    }
    Found best = null;
    Deque<Followed> work = new ArrayDeque<>();
    work.push(new Followed(address, endOf(address, size), 0, time, space.firstVersionFrom(time)));
    while (!work.isEmpty()) {
      Followed part = work.pop();
      if (part.start() >= part.end() || (best != null && best.stamp() < stamps.of(part.time()))) {
        continue;
      }
      int version = nextChange(space, part.version(), part.start(), part.end());
      boolean changes = version < space.versions.size();
      long until = changes ? space.versions.get(version).time() : Recording.NEVER;
      ByteAncestry sources = new ByteAncestry(spaces, search, true, part.time());
      sources.add(space, part.start(), part.end(), until);
      Found found = nearest(sources, true, false);
      if (found == null && changes) {
        follow(part, space.versions.get(version), version + 1, work);
      } else if (found != null && (best == null || found.stamp() < best.stamp())) {
        Access a = found.access();
        long asked = a.askedAddress() + part.shift();
        best = new Found(found.stamp(), new Access(a.tick(), a.address(), a.bytes(), asked));
      }
    }
    return best == null ? null : best.access();
  }

  /**
   * The writes between two times to all bytes that were in a range then, in order. The stream is
   * lazy.
   */
  public Stream<Access> writes(int space, long address, long size, long fromTime, long toTime) {
    return all(true, space, address, size, fromTime, toTime);
  }

  public Stream<Access> reads(int space, long address, long size, long fromTime, long toTime) {
    return all(false, space, address, size, fromTime, toTime);
  }

  private void readPiece(Space space, long start, int size, long time, MemoryBytes out, int at) {
    ByteAncestry sources = new ByteAncestry(spaces, search, true, 0);
    List<Region> regions = sources.add(space, start, start + size, time);
    LatestBytes canvas = new LatestBytes(start, size);
    for (ObjectChange change : sources.objectChanges) {
      int length = (int) (change.end() - change.start());
      int place = (int) (change.start() - start);
      trace.contents().read(change.source(), change.offset(), canvas.bytes, place, length);
      canvas.date(change.start(), change.end(), Math.max(1, change.stamp()));
    }
    canvas.paint(search.new Sweep(sources.spans, true, true));
    for (Region region : regions) {
      MemoryObject object = spaces.object(region.object());
      boolean unknown = object != null && object.kind() == MemoryObject.Kind.UNKNOWN;
      byte[] first = null;
      long page = Long.MAX_VALUE;
      boolean exists = region.mapping() != null;
      int base = (int) (region.start() - start);
      for (int i = base; i < region.end() - start && !(unknown && region.shared()); i++) {
        if (canvas.written(i)) {
          out.bytes()[at + i] = canvas.bytes[i];
          out.known().set(at + i);
          continue;
        }
        if (region.mapping() == null && page != ((start + i) & -Mapping.PAGE_SIZE)) {
          // A write to an unmapped address makes a page of zeros.
          page = (start + i) & -Mapping.PAGE_SIZE;
          exists = sources.firstWriteToPage(space, page, time) < stamps.of(time);
        }
        if (exists && !unknown) {
          first = first != null ? first : firstContents(region);
          out.bytes()[at + i] = first[i - base];
          out.known().set(at + i);
        }
      }
    }
  }

  private byte[] firstContents(Region region) {
    byte[] bytes = new byte[(int) (region.end() - region.start())];
    if (region.restored()) {
      trace.contents().read(region.past().source(), region.restoredAt(), bytes, 0, bytes.length);
    } else if (region.object() != MemoryObject.NONE) {
      trace.contents().read(region.object(), region.offset(), bytes, 0, bytes.length);
    }
    return bytes;
  }

  private @Nullable Access last(boolean write, int number, long address, long size, long time) {
    Space space = spaces.space(number);
    if (space == null) {
      return null;
    }
    ByteAncestry sources = new ByteAncestry(spaces, search, write, 0);
    sources.add(space, address, endOf(address, size), time);
    Found found = nearest(sources, write, true);
    return found == null ? null : found.access();
  }

  private static void follow(Followed part, Space.Version passed, int next, Deque<Followed> work) {
    long time = passed.time();
    if (passed.change() instanceof Change.Moved(long start, long end, long to)) {
      long distance = to - start;
      long from = Math.max(part.start(), start);
      long limit = Math.min(part.end(), end);
      work.push(new Followed(part.start(), Math.min(part.end(), start), part.shift(), time, next));
      work.push(new Followed(Math.max(part.start(), end), part.end(), part.shift(), time, next));
      if (from < limit) {
        long shift = part.shift() - distance;
        work.push(new Followed(from + distance, limit + distance, shift, time, next));
      }
    } else {
      work.push(new Followed(part.start(), part.end(), part.shift(), time, next));
    }
  }

  private Stream<Access> all(
      boolean write, int number, long address, long size, long fromTime, long toTime) {
    Space space = spaces.space(number);
    if (space == null) {
      return Stream.empty();
    }
    long end = endOf(address, size);
    ByteAncestry sources = new ByteAncestry(spaces, search, write, fromTime);
    int version = nextChange(space, space.firstVersionFrom(fromTime), address, end);
    while (version < space.versions.size() && space.versions.get(version).time() < toTime) {
      sources.add(space, address, end, space.versions.get(version).time());
      version = nextChange(space, version + 1, address, end);
    }
    sources.add(space, address, end, toTime);
    Iterator<Access> accesses =
        new AccessIterator(
            search.new Sweep(sources.spans, write, false), sources.objectChanges, this::found);
    return StreamSupport.stream(
        Spliterators.spliteratorUnknownSize(accesses, Spliterator.ORDERED), false);
  }

  private static int nextChange(Space space, int version, long start, long end) {
    while (version < space.versions.size() && !space.versions.get(version).replaces(start, end)) {
      version++;
    }
    return version;
  }

  private @Nullable Found nearest(ByteAncestry sources, boolean write, boolean last) {
    Found access = search.nearest(sources.spans, write, last);
    ObjectChange best = null;
    for (ObjectChange change : sources.objectChanges) {
      if (best == null || (last ? change.stamp() >= best.stamp() : change.stamp() < best.stamp())) {
        best = change;
      }
    }
    return best != null && (access == null || (best.stamp() > access.stamp()) == last)
        ? found(best)
        : access;
  }

  private Found found(ObjectChange change) {
    byte[] bytes = new byte[(int) Math.min(PIECE, change.end() - change.start())];
    trace.contents().read(change.source(), change.offset(), bytes, 0, bytes.length);
    Timed cause = change.cause();
    Tick tick = new Tick(cause.time(), cause.thread(), cause.pc(), null, 0);
    return new Found(change.stamp(), new Access(tick, change.start(), bytes, change.start()));
  }

  private static long endOf(long address, long size) {
    long end = address + Math.max(size, 0);
    return end < address ? Long.MAX_VALUE : end;
  }
}
