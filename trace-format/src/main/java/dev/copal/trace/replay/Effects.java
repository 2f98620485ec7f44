package dev.copal.trace.replay;

import dev.copal.trace.model.Timeline;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * A batch of memory accesses or of register writes by instructions, in order. A {@link Replay}
 * reuses it. Each row is three words:
 *
 * <pre>
 * | run's tick:26 | block number:21 | -:2 | instruction:7 | size:7 | write:1 |   address or slot   value
 * </pre>
 *
 * Above 8 bytes, the value is where the row's bytes start in a second array.
 */
public final class Effects {
  public static final int WORDS = 3;
  static final int WRITE = 1;
  static final int SIZE_AT = 1;
  static final int INSTRUCTION_AT = 8;
  public static final int BLOCK_AT = 17;
  public static final int TICK_AT = 38;
  static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  /** A batch ends with the run that takes it past this many words. */
  public static final int BATCH_WORDS = WORDS * 1024;

  public long[] rows = {};
  public int used;
  public byte[] wide = {};
  public int wideUsed;

  Effects() {}

  public int count() {
    return used / WORDS;
  }

  /** Counted from the start of the segment. */
  public int tick(int row) {
    return (int) (rows[WORDS * row] >>> TICK_AT) + instruction(row);
  }

  /** The instruction's block, as {@link Timeline#block} numbers them. */
  public int blockNumber(int row) {
    return (int) (rows[WORDS * row] >>> BLOCK_AT) & (Timeline.MOST_BLOCKS - 1);
  }

  /** The instruction's place in its block. */
  public int instruction(int row) {
    return (int) (rows[WORDS * row] >>> INSTRUCTION_AT) & 127;
  }

  /** In bytes, at most {@link RecipeStep#LARGEST_ACCESS}: a larger access is several rows. */
  public int size(int row) {
    return (int) (rows[WORDS * row] >>> SIZE_AT) & 127;
  }

  public boolean isWrite(int row) {
    return writeBit(row) != 0;
  }

  /** 1 for a write and 0 for a read, for loops that cannot afford a branch. */
  public int writeBit(int row) {
    return (int) rows[WORDS * row] & WRITE;
  }

  /** The address of an access, or the first slot of a register. */
  public long address(int row) {
    return rows[WORDS * row + 1];
  }

  /** The value, zero-extended, of a row of up to 8 bytes. */
  public long value(int row) {
    return rows[WORDS * row + 2];
  }

  /** Copies the row's {@link #size} bytes. */
  public void copyBytes(int row, byte[] into, int at) {
    int size = size(row);
    long value = value(row);
    if (size > Long.BYTES) {
      System.arraycopy(wide, (int) value, into, at, size);
    } else {
      for (int i = 0; i < size; i++) {
        into[at + i] = (byte) (value >>> (i * Byte.SIZE));
      }
    }
  }

  public byte[] bytes(int row) {
    byte[] bytes = new byte[size(row)];
    copyBytes(row, bytes, 0);
    return bytes;
  }

  /** The part of a row's first word that does not depend on the run. */
  static int describe(int instruction, int size, boolean write) {
    return instruction << INSTRUCTION_AT | size << SIZE_AT | (write ? WRITE : 0);
  }

  public void clear() {
    used = 0;
    wideUsed = 0;
  }

  /** Makes room, in an empty batch, for one whose last run adds this many rows. */
  void reserve(int rowsOfARun) {
    int capacity = Math.addExact(BATCH_WORDS / WORDS + 1, rowsOfARun);
    if (rows.length / WORDS < capacity) {
      wide = new byte[Math.multiplyExact(RecipeStep.LARGEST_ACCESS, capacity)];
      rows = new long[WORDS * capacity];
    }
  }

  boolean isFull() {
    return used > BATCH_WORDS;
  }

  /** Adds a row whose bytes start {@code skip} bytes into the given slots. */
  void add(long description, long address, long[] slots, int firstSlot, int skip) {
    int size = (int) (description >>> SIZE_AT) & 127;
    int lanes = (skip + size + Long.BYTES - 1) / Long.BYTES;
    for (int lane = 0; lane < lanes; lane++) {
      LONGS.set(wide, wideUsed + lane * Long.BYTES, slots[firstSlot + lane]);
    }
    long value = (long) wideUsed + skip;
    if (size > Long.BYTES) {
      wideUsed += lanes * Long.BYTES;
    } else {
      value = (long) LONGS.get(wide, (int) value) & (-1L >>> (Long.SIZE - size * Byte.SIZE));
    }
    rows[used] = description;
    rows[used + 1] = address;
    rows[used + 2] = value;
    used += WORDS;
  }
}
