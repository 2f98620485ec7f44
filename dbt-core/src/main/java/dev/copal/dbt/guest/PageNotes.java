package dev.copal.dbt.guest;

import dev.copal.dbt.linux.MemoryAreas;
import dev.copal.dbt.linux.MemoryAreas.Flag;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import java.util.List;

/**
 * What the recorder knows of an address space's pages that its table of mappings does not say. Most
 * address spaces need none of it.
 */
public final class PageNotes {
  /**
   * The pages of private file mappings that the trace already shows as copied on write, so that a
   * change to the file no longer reaches them.
   */
  public final RangeSet copied = new RangeSet();

  /** Mappings that grow down like the stack, with the room that the trace gives them for that. */
  public final RangeSet growing = new RangeSet();

  /** The pages of {@code MAP_DROPPABLE} mappings that had contents when we last looked. */
  public final RangeSet droppable = new RangeSet();

  /**
   * The memory that {@code process_vm_writev} or {@code /proc/PID/mem} has changed since the last
   * turn in this address space. It may hold code, whose translations are then stale.
   */
  public final RangeSet writtenRemotely = new RangeSet();

  /** The mappings of huge or droppable pages, as the kernel last listed them. */
  public List<MemoryAreas.Area> unusualAreas = List.of();

  /** Whether a forked child may lack some mappings, or get them as zeros. */
  public boolean differsInChild;

  /**
   * Whether a private mapping here may show a file that some shared mapping can write. A store
   * through that one then changes the pages of this one that have not been copied.
   */
  public boolean mayFollowStores = true;

  /** Whether mappings were changed or locked since we last looked for copied pages. */
  public boolean remapped = true;

  /** Whether a thread has had the personality under which readable memory is executable. */
  public boolean readImpliesExecute;

  /** Whether the trace has the warning that the kernel dropped pages. */
  public boolean warnedOfDrops;

  /** Whether it has the warning that we cannot see which files are written. */
  public boolean warnedOfWrites;

  void inherit(PageNotes parent) {
    copied.addAll(parent.copied);
    writtenRemotely.addAll(parent.writtenRemotely);
    growing.addAll(parent.growing);
    unusualAreas = parent.unusualAreas;
    differsInChild = parent.differsInChild;
    readImpliesExecute = parent.readImpliesExecute;
  }

  /** Takes note of a fresh list of all the kernel's mappings. */
  public void learn(List<MemoryAreas.Area> areas) {
    unusualAreas =
        areas.stream()
            .filter(area -> area.has(Flag.HUGE_PAGES) || area.has(Flag.DROPPABLE))
            .toList();
    differsInChild |=
        areas.stream()
            .anyMatch(area -> area.has(Flag.NOT_INHERITED) || area.has(Flag.WIPED_IN_CHILD));
  }

  public boolean isUnusual(long start, long end) {
    return unusualAreas.stream().anyMatch(area -> area.start() < end && start < area.end());
  }

  /** The size to which the kernel rounds lengths in the mapping at an address. */
  public long pageSizeAt(long address) {
    return unusualAreas.stream()
        .filter(area -> area.region().contains(address))
        .mapToLong(MemoryAreas.Area::pageSize)
        .findAny()
        .orElse(Mapping.PAGE_SIZE);
  }

  /** Follows a change of the address space. */
  public void apply(Change change) {
    switch (change) {
      case Change.Mapped(Mapping mapping) -> emptied(mapping.start(), mapping.end());
      case Change.Unmapped(long start, long end) -> {
        emptied(start, end);
        growing.remove(start, end);
      }
      case Change.Discarded(long start, long end) -> emptied(start, end);
      case Change.Copied(long start, long end) -> copied.add(start, end);
      case Change.Moved(long start, long end, long to) -> {
        for (RangeSet set : List.of(copied, growing, droppable)) {
          set.remove(to, to + end - start);
          set.copy(start, end, to);
          set.remove(start, end);
        }
      }
      default -> {}
    }
  }

  private void emptied(long start, long end) {
    copied.remove(start, end);
    droppable.remove(start, end);
  }
}
