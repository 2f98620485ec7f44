package dev.copal.dbt.memory;

import dev.copal.base.syscalls.ByteRange;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.PageNotes;
import dev.copal.dbt.linux.MemoryAreas;
import dev.copal.trace.model.Change;
import java.util.List;

/**
 * When memory is short the kernel takes pages of a {@code MAP_DROPPABLE} mapping away, and says
 * nothing. We compare the page map before each turn with what it was at the end of the last.
 */
final class DroppablePages {
  private DroppablePages() {}

  /** Notes the pages that have something to lose. */
  static void noteContents(AddressSpace space) {
    for (MemoryAreas.Area area : space.notes.unusualAreas) {
      if (area.has(MemoryAreas.Flag.DROPPABLE)) {
        space.notes.droppable.addAll(space.memory.privatePages(area.start(), area.end()));
      }
    }
  }

  /** Adds the pages that have gone since they were noted, and notes the new ones. */
  static void findLosses(AddressSpace space, List<Change> changes) {
    PageNotes notes = space.notes;
    List<ByteRange> before = notes.droppable.all();
    notes.droppable.remove(0, Long.MAX_VALUE);
    noteContents(space);
    for (ByteRange had : before) {
      for (ByteRange lost : notes.droppable.missing(had.address(), had.end())) {
        changes.add(new Change.Discarded(lost.address(), lost.end()));
        if (!notes.warnedOfDrops) {
          notes.warnedOfDrops = true;
          changes.add(
              new Change.Warning(
                  "the kernel dropped MAP_DROPPABLE pages, which the trace may show a little"
                      + " late"));
        }
      }
    }
  }
}
