package dev.copal.diagnosis.shadow;

import java.lang.foreign.Arena;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * The global and local variables whose addresses the code takes, in a table that compiled code
 * reads. Thread-safe.
 *
 * <p>A global's tag is a random number. A local's has two halves, so that nothing need be stored
 * for each call: the variable's random key below, and its frame's id above. The id has the low bits
 * of the place of the frame's return address, and a serial number. It is also that return address's
 * tag for as long as the frame lives.
 *
 * <pre>
 * global  | tag | start                      | bytes that may be accessed | 0   |
 * local   | 0   | distance of its first byte | distance of its last byte  | key |   below the return address
 * </pre>
 */
public final class VariableTable implements AutoCloseable {
  static final int ROWS = 1 << 18;
  static final int ROW_BITS = 5;
  static final int KEY = 24;

  /** A frame's id has this many bits of the return address's place, without its low three. */
  static final int PLACE_BITS = 19;

  /** It is in every id, and the serial number is above it. */
  static final int ID_MARK = 1 << PLACE_BITS;

  /** How far below its return address a variable can be told from others. */
  public static final long DEEPEST = (long) Long.BYTES << PLACE_BITS;

  /** What a tag stands for. */
  public sealed interface Variable {}

  /**
   * {@code exact} says that the code which took its address is not optimised, and so meant this
   * very variable.
   */
  public record Global(String name, long start, long size, boolean exact, boolean followsAnother)
      implements Variable {}

  /**
   * A local variable.
   *
   * @param depth how far below the return address it starts
   * @param room its size, and any padding in which optimised code may keep something else
   */
  public record Local(
      String name, long depth, long size, long room, boolean exact, boolean followsAnother)
      implements Variable {}

  /** Somewhere in a frame that is at most so deep. */
  public record InFrame(long depth) implements Variable {}

  private final Arena arena = Arena.ofShared();
  private final long table = arena.allocate((long) ROWS << ROW_BITS, 1 << ROW_BITS).address();
  private final @Nullable Variable[] rows = new Variable[ROWS];
  private final Map<Variable, Long> tags = new HashMap<>();
  private boolean overflowed;

  VariableTable() {
    // Or else a tag whose low half is zero would have this row's key.
    Native.putLong(table + KEY, -1);
  }

  long table() {
    return table;
  }

  /** Whether there were more variables than rows. */
  public synchronized boolean overflowed() {
    return overflowed;
  }

  /** A global's tag or a local's key; 0 if the table is full. */
  synchronized long tagOf(Variable variable) {
    if (tags.size() >= ROWS / 2 && !tags.containsKey(variable)) {
      overflowed = true;
      return 0;
    }
    return tags.computeIfAbsent(variable, this::add);
  }

  private long add(Variable variable) {
    SplittableRandom random = new SplittableRandom(variable.hashCode());
    long tag = random.nextLong();
    while (rowOf(tag) == 0 || rows[rowOf(tag)] != null) {
      tag = random.nextLong();
    }
    rows[rowOf(tag)] = variable;
    switch (variable) {
      case Global global -> limit(tag, global.start, global.size);
      case Local local -> limit(tag, local.depth, local.depth - local.room + 1);
      case InFrame frame -> limit(tag, frame.depth, 1);
    }
    tag = variable instanceof Global ? tag : tag & 0xffffffffL;
    Native.putLong(addressOf(tag) + (variable instanceof Global ? 0 : KEY), tag);
    return tag;
  }

  /** Null if the tag is no variable's. */
  public @Nullable Variable withTag(long tag) {
    Variable variable = rows[rowOf(tag)];
    boolean fits =
        variable instanceof Global
            ? Native.getLong(addressOf(tag)) == tag
            : (int) Native.getLong(addressOf(tag) + KEY) == (int) tag
                && (frameId(tag) & ID_MARK) != 0;
    return fits ? variable : null;
  }

  /**
   * Stops checking the bounds of a variable whose address the compiler also uses for something
   * else.
   */
  public void distrust(long tag) {
    if (withTag(tag) instanceof Global) {
      limit(tag, 0, -1);
    } else {
      limit(tag, DEEPEST / 2, 1);
    }
  }

  public boolean isDistrusted(long tag) {
    return Native.getLong(addressOf(tag) + HeapBlocks.START)
        == (withTag(tag) instanceof Global ? 0 : DEEPEST / 2);
  }

  public static long frameId(long tag) {
    return tag >>> Integer.SIZE;
  }

  /**
   * Where the return address of a local's frame is: the nearest to an address that the tag allows.
   */
  public static long returnSlot(long tag, long address) {
    return address
        + Math.floorMod(frameId(tag) * Long.BYTES - address + DEEPEST / 2, DEEPEST)
        - DEEPEST / 2;
  }

  @Override
  public void close() {
    arena.close();
  }

  private void limit(long tag, long first, long second) {
    Native.putLong(addressOf(tag) + HeapBlocks.START, first);
    Native.putLong(addressOf(tag) + HeapBlocks.LIMIT, second);
  }

  private long addressOf(long tag) {
    return table + ((long) rowOf(tag) << ROW_BITS);
  }

  private static int rowOf(long tag) {
    return (int) tag & (ROWS - 1);
  }
}
