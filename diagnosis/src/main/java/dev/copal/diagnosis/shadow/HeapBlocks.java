package dev.copal.diagnosis.shadow;

import dev.copal.index.Recording;
import java.lang.foreign.Arena;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * The heap blocks of one address space, in a table that compiled code reads. A block's tag is its
 * row in the low bits and a random number above, so a sum or a product of tags is almost never a
 * tag. A freed block keeps its row until {@link #REMEMBERED_FREES} more have been freed.
 *
 * <pre>
 * | tag | start | bytes that may be accessed | size | time | time of the free | family | next freed row |
 * </pre>
 */
public final class HeapBlocks {
  public static final int NONE = 0;
  public static final int REMEMBERED_FREES = 1 << 20;

  static final int START = 8;
  static final int LIMIT = 16;
  static final int ROW_BITS = 6;

  private static final int SIZE = 24;
  private static final int TIME = 32;
  private static final int FREE_TIME = 40;
  private static final int FAMILY = 48;
  private static final int NEXT = 56;
  private static final int INDEX_BITS = 28;
  private static final int FIRST_ROWS = 1 << 8;

  /** The functions that made a block, and so must free it. */
  public enum Family {
    MALLOC,
    NEW,
    NEW_ARRAY,
    ARENA
  }

  private static final List<Family> FAMILIES = List.of(Family.values());

  private final long[] slots;
  private final SplittableRandom random;
  private final Map<Long, Integer> live = new HashMap<>();
  private Arena arena = Arena.ofShared();
  private long table;
  private int capacity;
  private int used = 1;
  private int oldestFreed;
  private int newestFreed;
  private int freedCount;

  HeapBlocks(long[] slots, SplittableRandom random) {
    this.slots = slots;
    this.random = random;
    allocate(FIRST_ROWS);
  }

  HeapBlocks fork() {
    HeapBlocks child = new HeapBlocks(slots, random);
    child.allocate(capacity);
    Native.copy(table, child.table, (long) used << ROW_BITS);
    child.live.putAll(live);
    child.used = used;
    child.oldestFreed = oldestFreed;
    child.newestFreed = newestFreed;
    child.freedCount = freedCount;
    return child;
  }

  void activate() {
    slots[ShadowSlots.BLOCKS] = table;
    slots[ShadowSlots.BLOCK_MASK] = capacity - 1L;
  }

  void release() {
    arena.close();
  }

  /** Returns its row. A block of an arena lies in another, and is found only by its tag. */
  public int add(long start, long size, long time, Family family) {
    int row = newRow();
    put(row, 0, random.nextLong() << INDEX_BITS | row);
    put(row, START, start);
    put(row, TIME, time);
    put(row, FREE_TIME, Recording.NEVER);
    put(row, FAMILY, FAMILIES.indexOf(family));
    resize(row, size);
    if (family != Family.ARENA) {
      live.put(start, row);
    }
    return row;
  }

  public void resize(int row, long size) {
    put(row, SIZE, size);
    put(row, LIMIT, size);
  }

  /** A block that {@code realloc} left in its place keeps its tag. */
  public void renew(int row, long size, long time) {
    resize(row, size);
    put(row, TIME, time);
    live.put(start(row), row);
  }

  public void free(int row, long time) {
    live.remove(start(row), row);
    put(row, LIMIT, 0);
    put(row, FREE_TIME, time);
    if (freedCount++ == 0) {
      oldestFreed = row;
    } else {
      put(newestFreed, NEXT, row);
    }
    newestFreed = row;
  }

  public int withTag(long tag) {
    int row = (int) tag & (capacity - 1);
    return get(row, 0) == tag ? row : NONE;
  }

  public int liveAt(long start) {
    return live.getOrDefault(start, NONE);
  }

  /** The rows of the live blocks, in order of address. */
  public int[] allLive() {
    return live.keySet().stream()
        .mapToLong(Long::longValue)
        .sorted()
        .mapToInt(this::liveAt)
        .toArray();
  }

  /**
   * The newest block that holds an address or ends within some bytes below it. This looks at every
   * row.
   */
  public int search(long address, long slack) {
    int found = NONE;
    for (int row = 1; row < used; row++) {
      if (address >= start(row)
          && address - start(row) < Math.max(1, size(row)) + slack
          && family(row) != Family.ARENA
          && (found == NONE || time(row) > time(found))) {
        found = row;
      }
    }
    return found;
  }

  public int rowLimit() {
    return used;
  }

  public long tag(int row) {
    return get(row, 0);
  }

  public long start(int row) {
    return get(row, START);
  }

  public long size(int row) {
    return get(row, SIZE);
  }

  public long time(int row) {
    return get(row, TIME);
  }

  /** {@link Recording#NEVER} while it lives. */
  public long freeTime(int row) {
    return get(row, FREE_TIME);
  }

  public boolean isLive(int row) {
    return freeTime(row) == Recording.NEVER;
  }

  public Family family(int row) {
    return FAMILIES.get((int) get(row, FAMILY));
  }

  private int newRow() {
    if (freedCount > REMEMBERED_FREES) {
      int row = oldestFreed;
      oldestFreed = (int) get(row, NEXT);
      freedCount--;
      return row;
    } else if (used == 1 << INDEX_BITS) {
      throw new IllegalArgumentException(
          "a process has more than %,d live heap blocks".formatted(used));
    } else if (used == capacity) {
      allocate(2 * capacity);
      activate();
    }
    return used++;
  }

  @SuppressWarnings("MustBeClosed") // The next allocation or the release closes the arena.
  private void allocate(int rows) {
    Arena larger = Arena.ofShared();
    long moved = larger.allocate((long) rows << ROW_BITS, 1 << ROW_BITS).address();
    if (table != 0) {
      Native.copy(table, moved, (long) used << ROW_BITS);
    }
    arena.close();
    arena = larger;
    table = moved;
    capacity = rows;
  }

  private long get(int row, int field) {
    return Native.getLong(table + ((long) row << ROW_BITS) + field);
  }

  private void put(int row, int field, long value) {
    Native.putLong(table + ((long) row << ROW_BITS) + field, value);
  }
}
