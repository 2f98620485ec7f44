package dev.copal.index.lookup.memory;

import dev.copal.index.lookup.Tick;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * One read or write, whole, though it may only overlap the range that was asked about.
 *
 * @param address as its own thread saw it
 * @param askedAddress where its first byte lies in the terms of the range that was asked about. The
 *     two differ after {@code mremap} and through another mapping of shared memory.
 */
@SuppressWarnings("ArrayRecordComponent") // Bulk data, never compared or changed.
public record Access(Tick tick, long address, byte[] bytes, long askedAddress) {
  /** The kernel can write megabytes at once, which are shown in pieces of this size. */
  public static final int LARGEST_PIECE = 4096;

  /** Its pieces that overlap the range that was asked about. Most accesses are one piece. */
  public List<Access> piecesOver(long asked, long size) {
    if (size() <= LARGEST_PIECE) {
      return List.of(this);
    }
    List<Access> pieces = new ArrayList<>();
    for (int offset = 0; offset < size(); offset += LARGEST_PIECE) {
      long start = askedAddress + offset;
      if (start - asked < size && asked - start < LARGEST_PIECE) {
        byte[] piece = Arrays.copyOfRange(bytes, offset, Math.min(offset + LARGEST_PIECE, size()));
        pieces.add(new Access(tick, address + offset, piece, start));
      }
    }
    return pieces;
  }

  public long time() {
    return tick.time();
  }

  public int size() {
    return bytes.length;
  }

  /** Its first 8 bytes at most, zero-extended. */
  public long value() {
    return MemoryBytes.littleEndian(bytes);
  }
}
