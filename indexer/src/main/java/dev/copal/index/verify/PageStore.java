package dev.copal.index.verify;

import static dev.copal.trace.model.Mapping.PAGE_SIZE;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MappingTable;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.Timed;
import dev.copal.trace.store.Contents;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The pages of every live address space and object, kept as a kernel would keep them. */
final class PageStore {
  /** One page's bytes. */
  static final class Page {
    final byte[] bytes;

    /** Whether a block has been checked against it, so that a write must have that done again. */
    boolean holdsCode;

    /** The {@link Space#ownership} under which it may be written without being copied. */
    private final long owner;

    private Page(byte[] bytes, long owner) {
      this.bytes = bytes;
      this.owner = owner;
    }
  }

  private static final class Space {
    MappingTable mappings = new MappingTable();

    /** The private pages that have been written, by address. */
    final TreeMap<Long, Page> written = new TreeMap<>();

    /**
     * The ranges whose pages no longer follow their mapping. Their objects are an opening's
     * sources, or frozen copies.
     */
    MappingTable restored = new MappingTable();

    long ownership;
  }

  private final Contents contents;
  private final Map<Integer, Space> spaces = new HashMap<>();
  private final Map<Integer, Integer> spaceOfProcess = new HashMap<>();
  private final Map<Integer, MemoryObject> objects = new HashMap<>();
  private final Map<Integer, TreeMap<Long, Page>> objectPages = new HashMap<>();

  /** For each object, which other one has its bytes from an offset on, if it has changed. */
  private final Map<Integer, TreeMap<Long, Integer>> objectSources = new HashMap<>();

  private final Page zeros = new Page(new byte[PAGE_SIZE], 0);
  private long ownerships;

  /** Frozen copies of objects count down from here, since the trace's own count up. */
  private int lastFrozen = MemoryObject.NONE;

  PageStore(Contents contents) {
    this.contents = contents;
  }

  @Nullable Mapping mappingAt(int space, long address) {
    return space(space).mappings.at(address);
  }

  MemoryObject.@Nullable Kind kindOf(Mapping mapping) {
    MemoryObject object = objects.get(mapping.object());
    return object == null ? null : object.kind();
  }

  /** The page to read an address from, or null if nothing is there. */
  @Nullable Page forReading(int number, long address) {
    long start = address & -PAGE_SIZE;
    Space space = space(number);
    Page own = space.written.get(start);
    Mapping restored = own == null ? space.restored.at(start) : null;
    Mapping mapping = own != null || restored != null ? restored : space.mappings.at(start);
    if (mapping == null) {
      return own;
    }
    return mapping.object() == MemoryObject.NONE
        ? zeros
        : objectPage(mapping.object(), mapping.offsetOf(start));
  }

  Page forWriting(int number, long address) {
    long start = address & -PAGE_SIZE;
    Space space = space(number);
    Page own = space.written.get(start);
    if (own != null && own.owner == space.ownership) {
      return own;
    }
    Mapping mapping = space.mappings.at(start);
    if (mapping != null && mapping.shared() && mapping.object() != MemoryObject.NONE) {
      return objectPage(mapping.object(), mapping.offsetOf(start));
    }
    Page shown = forReading(number, start);
    Page copy = new Page((shown == null ? zeros : shown).bytes.clone(), space.ownership);
    copy.holdsCode = shown != null && shown.holdsCode;
    space.written.put(start, copy);
    return copy;
  }

  void apply(Timed timed) {
    GuestThread thread = timed.thread();
    if (timed.change() instanceof Change.ThreadStart(GuestThread parent)
        && parent.space() != thread.space()) {
      fork(space(parent.space()), space(thread.space()));
    }
    Space space = space(thread.space());
    space.mappings.apply(timed.change());
    switch (timed.change()) {
      case Change.Described(MemoryObject object) -> objects.put(object.id(), object);
      case Change.Mapped(Mapping mapping) -> drop(space, mapping.start(), mapping.end());
      case Change.Unmapped(long start, long end) -> drop(space, start, end);
      case Change.Discarded(long start, long end) -> drop(space, start, end);
      case Change.Copied(long start, long end) ->
          space.mappings.within(start, end).forEach(part -> freeze(space, part));
      case Change.Restored(long start, long end, int source) ->
          space.restored.apply(
              new Change.Mapped(new Mapping(start, end, 0, false, source, start, "")));
      case Change.Moved(long start, long end, long to) -> {
        List<Mapping> restored = space.restored.within(start, end);
        Map<Long, Page> moving = new HashMap<>(space.written.subMap(start, Math.max(start, end)));
        drop(space, start, end);
        drop(space, to, to + end - start);
        moving.forEach((address, page) -> space.written.put(address - start + to, page));
        restored.forEach(part -> space.restored.apply(new Change.Mapped(part.movedBy(to - start))));
      }
      case Change.ObjectWrite write -> overwrite(write);
      case Change.ThreadStart _, Change.Exec _, Change.ProcessFound _ ->
          release(spaceOfProcess.put(thread.pid(), thread.space()));
      default -> {}
    }
  }

  /** Frees what only this process used. */
  void processEnded(int pid) {
    release(spaceOfProcess.remove(pid));
  }

  private void release(@Nullable Integer space) {
    if (space != null && !spaceOfProcess.containsValue(space)) {
      spaces.remove(space);
    }
  }

  private Space space(int number) {
    Space space = spaces.get(number);
    if (space == null) {
      space = new Space();
      space.ownership = ++ownerships;
      spaces.put(number, space);
    }
    return space;
  }

  private void fork(Space parent, Space child) {
    child.mappings = parent.mappings.copy();
    child.restored = parent.restored.copy();
    child.written.putAll(parent.written);
    parent.ownership = ++ownerships;
  }

  /** Gives a private mapping a copy of its object as that is now, where it has none yet. */
  private void freeze(Space space, Mapping part) {
    long start = part.offset();
    long end = part.offsetOf(part.end());
    if (part.shared() || part.object() == MemoryObject.NONE || start >= end) {
      return;
    }
    int frozen = --lastFrozen;
    NavigableMap<Long, Integer> sources = sourcesOf(part.object());
    sourcesOf(frozen).putAll(sources.subMap(sources.floorKey(start), end));
    TreeMap<Long, Page> pages = new TreeMap<>();
    objectPages
        .getOrDefault(part.object(), new TreeMap<>())
        .subMap(start, end)
        .forEach((offset, page) -> pages.put(offset, new Page(page.bytes.clone(), 0)));
    objectPages.put(frozen, pages);
    List<Mapping> earlier = space.restored.within(part.start(), part.end());
    space.restored.apply(
        new Change.Mapped(new Mapping(part.start(), part.end(), 0, false, frozen, start, "")));
    earlier.forEach(kept -> space.restored.apply(new Change.Mapped(kept)));
  }

  private static void drop(Space space, long start, long end) {
    space.written.subMap(start, Math.max(start, end)).clear();
    space.restored.apply(new Change.Unmapped(start, end));
  }

  private Page objectPage(int object, long offset) {
    TreeMap<Long, Page> pages = objectPages.computeIfAbsent(object, _ -> new TreeMap<>());
    Page page = pages.get(offset);
    if (page == null) {
      page = new Page(new byte[PAGE_SIZE], 0);
      NavigableMap<Long, Integer> sources = sourcesOf(object);
      for (var source : sources.subMap(sources.floorKey(offset), offset + PAGE_SIZE).entrySet()) {
        fill(page, offset, source.getValue(), source.getKey(), Long.MAX_VALUE);
      }
      pages.put(offset, page);
    }
    return page;
  }

  private void overwrite(Change.ObjectWrite write) {
    NavigableMap<Long, Integer> sources = sourcesOf(write.object());
    sources.put(write.end(), sources.floorEntry(write.end()).getValue());
    sources.subMap(write.start(), write.end()).clear();
    sources.putIfAbsent(write.start(), write.source());
    objectPages
        .getOrDefault(write.object(), new TreeMap<>())
        .subMap(write.start() & -PAGE_SIZE, write.end())
        .forEach((offset, page) -> fill(page, offset, write.source(), write.start(), write.end()));
  }

  private NavigableMap<Long, Integer> sourcesOf(int object) {
    return objectSources.computeIfAbsent(
        object, _ -> new TreeMap<>(Map.of(Long.MIN_VALUE, object)));
  }

  private void fill(Page page, long offset, int source, long start, long end) {
    long from = Math.max(start, offset);
    long to = Math.min(end, offset + PAGE_SIZE);
    contents.read(source, from, page.bytes, (int) (from - offset), (int) (to - from));
  }
}
