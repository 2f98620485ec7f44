package dev.copal.index.lookup.memory;

import dev.copal.index.Recording;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.Timed;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What was mapped where and when. Before a space was forked it looks like its parent, and after it
 * has ended it keeps its last mappings, so that its final memory can be read.
 */
public final class AddressSpaces {
  /** A shared mapping of an object, through which accesses in a span of ticks reached it. */
  record Alias(int space, Mapping mapping, long fromTime, long toTime) {}

  private final Map<Integer, Space> spaces = new HashMap<>();
  private final Map<Integer, MemoryObject> objects = new LinkedHashMap<>();
  private final Map<Integer, List<Alias>> aliases = new HashMap<>();
  private final Map<Integer, List<Timed>> objectWrites = new HashMap<>();
  private final List<MappingLife> mappings = new ArrayList<>();
  private final List<LoadedModule> modules;
  private final Map<Integer, List<LoadedModule>> modulesBySpace;
  private final ModuleTracker tracker = new ModuleTracker();
  private final Map<Integer, Space> spaceOfProcess = new HashMap<>();

  public AddressSpaces(List<Timed> history) {
    history.forEach(this::apply);
    spaceOfProcess.values().stream().distinct().forEach(space -> end(space, Recording.NEVER));
    mappings.sort(
        Comparator.comparingLong(MappingLife::startTime)
            .thenComparingLong(life -> life.mapping().start()));
    modules = tracker.modules();
    modulesBySpace =
        modules.stream()
            .sorted(executableFirst(history))
            .collect(Collectors.groupingBy(LoadedModule::space));
  }

  /** Every mapping there was, in the order in which they started. */
  public List<MappingLife> mappings() {
    return Collections.unmodifiableList(mappings);
  }

  /** In order of address, with neighbours joined where they continue one another. */
  public List<Mapping> mappingsAt(int space, long time) {
    return joined(regions(space, Long.MIN_VALUE, Long.MAX_VALUE, time), false).stream()
        .map(Listed::mapping)
        .toList();
  }

  /** The mapping of the page that holds an address, clipped to that page. */
  public @Nullable Mapping pageAt(int space, long address, long time) {
    long page = address & -Mapping.PAGE_SIZE;
    List<Region> found = regions(space, page, page + Mapping.PAGE_SIZE, time);
    return found.isEmpty() ? null : found.getFirst().mapping();
  }

  /** Every module there was, in the order in which they were loaded. */
  public List<LoadedModule> modules() {
    return modules;
  }

  /** The modules that a space ever had: its executable, and then the others as they were loaded. */
  public List<LoadedModule> modulesOf(int space) {
    return Collections.unmodifiableList(modulesBySpace.getOrDefault(space, List.of()));
  }

  public @Nullable LoadedModule moduleAt(int space, long address, long time) {
    Space found = spaces.get(space);
    if (found == null) {
      return null;
    }
    Space then = found.asOf(time);
    for (LoadedModule module : modulesOf(then.number)) {
      if (module.start() <= address && address < module.end() && module.livesAt(time)) {
        return module;
      }
    }
    return null;
  }

  public @Nullable MemoryObject object(int id) {
    return objects.get(id);
  }

  public Collection<MemoryObject> objects() {
    return Collections.unmodifiableCollection(objects.values());
  }

  @Nullable Space space(int number) {
    return spaces.get(number);
  }

  List<Alias> aliasesOf(int object) {
    return aliases.getOrDefault(object, List.of());
  }

  /** The object's {@link Change.ObjectWrite}s, in order. */
  List<Timed> writesTo(int object) {
    return objectWrites.getOrDefault(object, List.of());
  }

  private List<Region> regions(int number, long start, long end, long time) {
    Space space = spaces.get(number);
    return space == null ? List.of() : space.asOf(time).at(time).within(start, end);
  }

  private void apply(Timed timed) {
    long time = timed.time();
    Space space = spaceOf(timed);
    RegionMap before = space.latest();
    RegionMap after = before;
    switch (timed.change()) {
      case Change.Described(MemoryObject object) -> objects.put(object.id(), object);
      case Change.ObjectWrite write ->
          objectWrites.computeIfAbsent(write.object(), _ -> new ArrayList<>()).add(timed);
      case Change.ThreadStart _, Change.Exec _, Change.ProcessFound _ ->
          leave(spaceOfProcess.put(timed.thread().pid(), space), time);
      case Change.ProcessExit _ -> leave(spaceOfProcess.remove(timed.thread().pid()), time);
      case Change.Mapped(Mapping m) ->
          after = replace(space, after, Region.fresh(space, time, m.start(), m.end(), m), time);
      case Change.Unmapped(long start, long end) ->
          after = replace(space, after, Region.fresh(space, time, start, end, null), time);
      case Change.Protected(long start, long end, int protection) -> {
        for (Region region : before.within(start, end)) {
          if (region.mapping() != null && region.mapping().protection() != protection) {
            after = replace(space, after, region.withProtection(time, protection), time);
          }
        }
      }
      case Change.Moved(long start, long end, long to) -> {
        after = replace(space, after, Region.fresh(space, time, start, end, null), time);
        for (Region region : before.within(start, end)) {
          after = replace(space, after, region.moved(space, time, to - start), time);
        }
      }
      case Change.Restored(long start, long end, int source) -> {
        for (Region region : before.within(start, end)) {
          after = after.with(region.restoredFrom(space, time, source));
        }
      }
      case Change.Copied(long start, long end) -> {
        for (Region region : before.within(start, end)) {
          after = after.with(region.copied(time));
        }
      }
      case Change.Discarded(long start, long end) -> {
        for (Region region : before.within(start, end)) {
          after = after.with(region.discarded(space, time));
        }
      }
      default -> {}
    }
    if (after != before) {
      space.versions.add(new Space.Version(time, timed.change(), after));
    }
  }

  private Space spaceOf(Timed timed) {
    Space space = spaces.get(timed.thread().space());
    if (space == null) {
      Space parent =
          timed.change() instanceof Change.ThreadStart(GuestThread from)
              ? spaces.get(from.space())
              : null;
      space = new Space(timed.thread(), timed.time(), parent);
      spaces.put(space.number, space);
      if (parent != null) {
        tracker.forked(parent, space);
      }
    }
    return space;
  }

  private RegionMap replace(Space space, RegionMap layout, Region added, long time) {
    if (added.start() >= added.end()) {
      return layout;
    }
    MemoryObject object = objects.get(added.object());
    if (added.mapping() != null && object != null && object.kind() == MemoryObject.Kind.ELF) {
      tracker.mapped(space, object, added.mapping(), time);
    }
    for (Listed gone : joined(layout.within(added.start(), added.end()), true)) {
      tracker.unmapped(space, gone.mapping(), time);
      close(space, gone, time, time);
    }
    return layout.with(added);
  }

  private void leave(@Nullable Space space, long time) {
    if (space != null && !spaceOfProcess.containsValue(space)) {
      end(space, time);
    }
  }

  /** The step that ends a space may still write to it. */
  private void end(Space space, long time) {
    tracker.ended(space, time);
    for (Listed last : joined(space.latest().within(Long.MIN_VALUE, Long.MAX_VALUE), true)) {
      close(space, last, time, time == Recording.NEVER ? time : time + 1);
    }
  }

  private void close(Space space, Listed listed, long endTime, long accessedBefore) {
    Mapping mapping = listed.mapping();
    long startTime = Math.max(listed.since(), space.startTime);
    if (startTime < endTime) {
      mappings.add(new MappingLife(space.pid, space.number, mapping, startTime, endTime));
    }
    if (mapping.shared() && mapping.object() != MemoryObject.NONE) {
      aliases
          .computeIfAbsent(mapping.object(), _ -> new ArrayList<>())
          .add(new Alias(space.number, mapping, startTime, accessedBefore));
    }
  }

  private record Listed(Mapping mapping, long since) {}

  private static List<Listed> joined(List<Region> regions, boolean onlyOfOneAge) {
    List<Listed> listed = new ArrayList<>();
    for (Region region : regions) {
      Mapping next = region.mapping();
      if (next == null) {
        continue;
      }
      Listed last = listed.isEmpty() ? null : listed.getLast();
      if (last != null
          && last.mapping().end() == next.start()
          && (!onlyOfOneAge || last.since() == region.mappedSince())) {
        Mapping longer = extended(last.mapping(), next.end());
        if (longer.clip(next.start(), next.end()).equals(next.clip(next.start(), next.end()))) {
          listed.set(listed.size() - 1, new Listed(longer, last.since()));
          continue;
        }
      }
      listed.add(new Listed(next, region.mappedSince()));
    }
    return listed;
  }

  private static Mapping extended(Mapping m, long end) {
    return new Mapping(
        m.start(), end, m.protection(), m.shared(), m.object(), m.offset(), m.name());
  }

  /**
   * An exec maps several modules in one step, and the kernel may put the vDSO or the loader lowest.
   */
  private static Comparator<LoadedModule> executableFirst(List<Timed> history) {
    Set<String> executables = new HashSet<>();
    for (Timed timed : history) {
      switch (timed.change()) {
        case Change.Exec exec -> executables.add(exec.executable());
        case Change.ProcessFound found -> executables.add(found.executable());
        default -> {}
      }
    }
    return Comparator.comparingLong(LoadedModule::startTime)
        .thenComparing(module -> !executables.contains(module.object().path()))
        .thenComparing(module -> module.object().path().startsWith("["));
  }
}
