package dev.copal.trace.store;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.arrow.Batch;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceArray;

/**
 * Every block that ran. Ids have gaps. Where a block lies is known at once; its definition is read
 * when first wanted. Thread-safe.
 */
public final class BlockTable {
  static final int ID_LIMIT = 1 << 24;

  private final List<Batch> rows;
  private final AtomicReferenceArray<byte[]> definitions;
  private final AtomicReferenceArray<Block> blocks;
  private long[] pcs = new long[1024];

  /** By id: the code's length, which is 0 for a gap, then the journal row and the offset in it. */
  private int[] places = new int[3 * pcs.length];

  /** By id, of the definition. Blocks that shared one would each make a copy of it. */
  private int[] lengths = new int[pcs.length];

  private int idLimit;

  BlockTable(List<Batch> rows) {
    this.rows = rows;
    for (int row = 0; row < rows.size(); row++) {
      try {
        readDirectory(row);
      } catch (RuntimeException e) {
        throw TraceException.damaged(rows.get(row).file(), e);
      }
    }
    definitions = new AtomicReferenceArray<>(rows.size());
    blocks = new AtomicReferenceArray<>(idLimit);
  }

  /** One more than the largest id. */
  public int idLimit() {
    return idLimit;
  }

  public boolean contains(int id) {
    return id >= 0 && id < idLimit && places[3 * id] != 0;
  }

  public long pc(int id) {
    return pcs[id];
  }

  public long endPc(int id) {
    return pcs[id] + places[3 * id];
  }

  public Block get(int id) {
    if (!contains(id)) {
      throw new IllegalArgumentException("no journal defines block " + id);
    }
    Block block = blocks.get(id);
    if (block == null) {
      block = read(id);
      blocks.set(id, block);
    }
    return block;
  }

  private Block read(int id) {
    int row = places[3 * id + 1];
    byte[] bytes = definitions.get(row);
    if (bytes == null) {
      bytes = rows.get(row).bytes(Journal.BLOCKS);
      definitions.set(row, bytes);
    }
    Path file = rows.get(row).file();
    try {
      int start = Objects.checkFromIndexSize(places[3 * id + 2], lengths[id], bytes.length);
      ByteReader in = new ByteReader(Arrays.copyOfRange(bytes, start, start + lengths[id]));
      return Block.read(file, in, id, pcs[id], endPc(id));
    } catch (RuntimeException e) {
      throw TraceException.damaged(file, e);
    }
  }

  private void readDirectory(int row) {
    ByteReader in = new ByteReader(rows.get(row).bytes(Journal.DIRECTORY));
    int id = 0;
    long pc = 0;
    int offset = 0;
    while (in.hasMore()) {
      id = Math.toIntExact(id + in.signed());
      if (id < 0 || id >= ID_LIMIT) {
        throw in.malformed("a block id out of range");
      }
      if (id >= pcs.length) {
        pcs = Arrays.copyOf(pcs, 2 * Integer.highestOneBit(id));
        places = Arrays.copyOf(places, 3 * pcs.length);
        lengths = Arrays.copyOf(lengths, pcs.length);
      }
      idLimit = Math.max(idLimit, id + 1);
      pcs[id] = pc + in.signed();
      places[3 * id] = in.unsignedInt();
      places[3 * id + 1] = row;
      places[3 * id + 2] = offset;
      int length = in.unsignedInt();
      offset = Math.addExact(offset, length);
      lengths[id] = length;
      pc = endPc(id);
    }
  }
}
