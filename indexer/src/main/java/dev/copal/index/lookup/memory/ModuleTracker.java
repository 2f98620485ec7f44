package dev.copal.index.lookup.memory;

import dev.copal.index.Recording;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Groups the mappings of ELF objects into modules, as history goes by. */
final class ModuleTracker {
  /** No later segment of a module is farther than this from those mapped so far. */
  private static final long LARGEST_GAP = 1L << 30;

  private static final class Open {
    final Space space;
    final MemoryObject object;
    final long startTime;
    long endTime = Recording.NEVER;
    long start = Long.MAX_VALUE;
    long end = Long.MIN_VALUE;
    long offset;
    long mappedBytes;

    /** Where the latest accessible mapping ends in the file. */
    long reached;

    boolean executable;

    Open(Space space, MemoryObject object, long startTime) {
      this.space = space;
      this.object = object;
      this.startTime = startTime;
    }
  }

  private final List<Open> all = new ArrayList<>();
  private final Map<Space, List<Open>> live = new HashMap<>();

  void forked(Space parent, Space child) {
    for (Open original : liveIn(parent)) {
      Open copy = open(child, original.object, child.startTime);
      copy.start = original.start;
      copy.end = original.end;
      copy.offset = original.offset;
      copy.mappedBytes = original.mappedBytes;
      copy.executable = original.executable;
    }
  }

  /** Must be told before the mappings that it replaces are {@link #unmapped}. */
  void mapped(Space space, MemoryObject object, Mapping mapping, long time) {
    Open module = holding(space, mapping);
    if (module == null) {
      module = continuedBy(space, mapping, time);
    }
    if (module == null) {
      module = open(space, object, time);
    }
    if (mapping.start() < module.start) {
      module.start = mapping.start();
      module.offset = mapping.offset();
    }
    module.end = Math.max(module.end, mapping.end());
    module.mappedBytes += mapping.end() - mapping.start();
    module.executable |= mapping.allows(Mapping.EXECUTE);
    if (mapping.protection() != 0) {
      module.reached = mapping.offsetOf(mapping.end());
    }
  }

  void unmapped(Space space, Mapping mapping, long time) {
    Open module = holding(space, mapping);
    if (module != null) {
      module.mappedBytes -= mapping.end() - mapping.start();
      if (module.mappedBytes <= 0) {
        module.endTime = time;
        liveIn(space).remove(module);
      }
    }
  }

  void ended(Space space, long time) {
    liveIn(space).forEach(module -> module.endTime = time);
    live.remove(space);
  }

  List<LoadedModule> modules() {
    return all.stream()
        .map(
            m ->
                new LoadedModule(
                    m.space.pid,
                    m.space.number,
                    m.object,
                    m.start,
                    m.end,
                    m.offset,
                    m.executable,
                    m.startTime,
                    m.endTime))
        .toList();
  }

  private @Nullable Open holding(Space space, Mapping mapping) {
    for (Open module : liveIn(space).reversed()) {
      if (module.object.id() == mapping.object()
          && module.start <= mapping.start()
          && mapping.start() < module.end) {
        return module;
      }
    }
    return null;
  }

  /**
   * The kernel maps all segments in one step; a loader maps the file's start and then the rest. An
   * opening also gives them at once, but may have the file mapped a second time.
   */
  private @Nullable Open continuedBy(Space space, Mapping mapping, long time) {
    for (Open module : liveIn(space).reversed()) {
      long gap = mapping.start() - module.end;
      boolean again =
          mapping.offset() == 0 && (module.reached > Mapping.PAGE_SIZE || gap >= LARGEST_GAP);
      if (module.object.id() == mapping.object()
          && ((module.startTime == time && !again)
              || (mapping.offset() > module.offset && gap >= 0 && gap < LARGEST_GAP))) {
        return module;
      }
    }
    return null;
  }

  private Open open(Space space, MemoryObject object, long time) {
    Open module = new Open(space, object, time);
    all.add(module);
    liveIn(space).add(module);
    return module;
  }

  private List<Open> liveIn(Space space) {
    return live.computeIfAbsent(space, _ -> new ArrayList<>());
  }
}
