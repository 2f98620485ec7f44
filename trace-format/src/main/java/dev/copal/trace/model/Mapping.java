package dev.copal.trace.model;

/**
 * A range of whole pages in an address space. A page of a private mapping follows its object until
 * the first write to that page.
 *
 * @param protection {@link #READ}, {@link #WRITE} and {@link #EXECUTE}, as for mmap
 * @param object a {@link MemoryObject}'s id, or {@link MemoryObject#NONE}
 * @param name a path, {@code [stack]}, {@code [heap]} and the like, or empty
 */
public record Mapping(
    long start, long end, int protection, boolean shared, int object, long offset, String name) {
  public static final int READ = 1;
  public static final int WRITE = 2;
  public static final int EXECUTE = 4;
  public static final int PAGE_SIZE = 4096;

  public boolean allows(int access) {
    return (protection & access) == access;
  }

  /** Where an address of this mapping lies in its object. */
  public long offsetOf(long address) {
    return object == MemoryObject.NONE ? 0 : offset + address - start;
  }

  /** The part between two addresses, which must overlap this mapping. */
  public Mapping clip(long from, long to) {
    long first = Math.max(start, from);
    return new Mapping(first, Math.min(end, to), protection, shared, object, offsetOf(first), name);
  }

  public Mapping movedBy(long distance) {
    return new Mapping(start + distance, end + distance, protection, shared, object, offset, name);
  }

  public Mapping showing(int other) {
    return new Mapping(start, end, protection, shared, other, offset, name);
  }

  public Mapping withProtection(int changed) {
    return new Mapping(start, end, changed, shared, object, offset, name);
  }

  /** Rounds up to whole pages. */
  public static long pages(long bytes) {
    return (bytes + PAGE_SIZE - 1) & -PAGE_SIZE;
  }
}
