package dev.copal.dbt.guest;

import dev.copal.base.ByteString;
import dev.copal.trace.model.MappingTable;

/** The memory that some threads share, and what we keep beside it. */
public final class AddressSpace {
  public final int id;
  public final GuestMemory memory;
  public final MappingTable mappings;

  public final PageNotes notes = new PageNotes();

  /** Shared with the spaces that fork made from this one, until one changes what is executable. */
  public CodeCache cache;

  /** Whether the log and the code cache are mapped in it. */
  public boolean attached;

  public long heapEnd;
  public long stackTop;

  /** As far down as the trace has the stack mapped: where it could grow to. */
  public long stackBottom;

  private int users;
  private boolean ownsMemory = true;

  public AddressSpace(int id, GuestMemory memory, MappingTable mappings, CodeCache cache) {
    this.id = id;
    this.memory = memory;
    this.mappings = mappings;
    this.cache = cache;
    memory.describedBy(mappings);
  }

  /** The space of a forked child. */
  public AddressSpace fork(int childId, GuestMemory childMemory) {
    AddressSpace child = new AddressSpace(childId, childMemory, mappings.copy(), cache.share());
    child.attached = attached;
    child.heapEnd = heapEnd;
    child.stackTop = stackTop;
    child.stackBottom = stackBottom;
    child.notes.inherit(notes);
    return child;
  }

  /** For a program that is not recorded. The trace knows nothing of its memory. */
  public static AddressSpace unknown(int id) {
    return new AddressSpace(
        id,
        GuestMemory.unreadable(),
        new MappingTable(),
        new CodeCaches(CodeCache.FEWEST_BYTES, false).take(ByteString.EMPTY));
  }

  /** Whether more than one thread lives in it. */
  public boolean isShared() {
    return users > 1;
  }

  /** Gives its memory to whoever follows the space natively from now on, and has to close that. */
  public GuestMemory handOverMemory() {
    ownsMemory = false;
    memory.forgetMappings();
    return memory;
  }

  void join() {
    users++;
  }

  void leave() {
    if (--users == 0) {
      if (ownsMemory) {
        memory.close();
      }
      cache.release();
    }
  }
}
