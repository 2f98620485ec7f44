package dev.copal.dbt.guest;

import dev.copal.trace.Change;
import dev.copal.trace.MappingTable;
import java.util.List;

/** The memory that some threads share, and what we keep beside it. */
public final class AddressSpace {
  public final int id;
  public final GuestMemory memory;
  public final MappingTable mappings;

  /** What madvise said that a forked child does not get, or gets as zeros. */
  public final RangeSet notInherited = new RangeSet();

  public final RangeSet wipedInChild = new RangeSet();

  /** Shared with the spaces that fork made from this one, until one changes what is executable. */
  public CodeCache cache;

  public long heapEnd;
  public long stackTop;

  /** As far down as the trace has the stack mapped: where it could grow to. */
  public long stackBottom;

  private int users;

  public AddressSpace(int id, GuestMemory memory, MappingTable mappings, CodeCache cache) {
    this.id = id;
    this.memory = memory;
    this.mappings = mappings;
    this.cache = cache;
  }

  /** The space of a forked child. Adds how it differs from this one to the changes. */
  public AddressSpace fork(int childId, GuestMemory childMemory, List<Change> changes) {
    AddressSpace child = new AddressSpace(childId, childMemory, mappings.copy(), cache.share());
    child.heapEnd = heapEnd;
    child.stackTop = stackTop;
    child.stackBottom = stackBottom;
    child.wipedInChild.addAll(wipedInChild);
    for (var range : notInherited.all()) {
      changes.add(new Change.Unmapped(range.address(), range.address() + range.length()));
    }
    for (var range : wipedInChild.all()) {
      changes.add(new Change.Discarded(range.address(), range.address() + range.length()));
    }
    return child;
  }

  void join() {
    users++;
  }

  void leave() {
    if (--users == 0) {
      memory.close();
      cache.release();
    }
  }
}
