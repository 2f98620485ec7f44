package dev.copal.program.heap;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds blocks by address. A block is filed in the grid whose cells are the first power of two to
 * hold it, so one that covers an address starts in that address's cell or in the one before.
 */
final class BlockGrid {
  private static final int SMALLEST_CELL_BITS = 4;
  private static final long MIXER = 0x9e3779b97f4a7c15L;
  private static final int NONE = -1;

  private final List<Allocation> blocks;

  /** Sorted: a cell's hash in the high half, and a block's row in the low. */
  private final long[] entries;

  /** A bit for each size of cell that has any block. */
  private final long grids;

  /** The blocks must be in time order. */
  BlockGrid(List<Allocation> blocks) {
    this.blocks = blocks;
    entries = new long[blocks.size()];
    long used = 0;
    for (int row = 0; row < entries.length; row++) {
      Allocation block = blocks.get(row);
      int bits = Long.SIZE - Long.numberOfLeadingZeros(Math.max(block.size(), 1) - 1);
      bits = Math.max(bits, SMALLEST_CELL_BITS);
      used |= 1L << bits;
      entries[row] = cell(block.thread().space(), bits, block.address() >>> bits) | row;
    }
    grids = used;
    Arrays.sort(entries);
  }

  /** The last block that a space allocated over an address before a tick. */
  @Nullable Allocation latest(int space, long address, long time) {
    int rows = rowsBefore(time);
    int best = NONE;
    for (int back = 0; back <= 1; back++) {
      for (long left = grids; left != 0; left &= left - 1) {
        int bits = Long.numberOfTrailingZeros(left);
        best = improve(best, cell(space, bits, (address >>> bits) - back), rows, space, address);
      }
    }
    return best == NONE ? null : blocks.get(best);
  }

  private int improve(int best, long cell, int rows, int space, long address) {
    int found = Arrays.binarySearch(entries, cell | rows);
    for (int at = (found < 0 ? ~found : found) - 1; at >= 0 && entries[at] > cell + best; at--) {
      Allocation block = blocks.get((int) entries[at]);
      if (block.holds(address) && block.thread().space() == space) {
        return (int) entries[at];
      }
    }
    return best;
  }

  private int rowsBefore(long time) {
    int rows = 0;
    for (int step = Integer.highestOneBit(blocks.size()); step > 0; step >>= 1) {
      if (rows + step <= blocks.size() && blocks.get(rows + step - 1).time() < time) {
        rows += step;
      }
    }
    return rows;
  }

  private static long cell(int space, int bits, long number) {
    long hash = ((number * MIXER + space) * MIXER + bits) * MIXER;
    return hash >>> (Integer.SIZE + 1) << Integer.SIZE;
  }
}
