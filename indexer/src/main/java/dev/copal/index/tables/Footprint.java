package dev.copal.index.tables;

import static dev.copal.index.tables.Masks.LAST;
import static dev.copal.index.tables.Masks.LINE_BITS;
import static dev.copal.index.tables.Masks.PAGE_BITS;

import dev.copal.trace.store.ByteReader;
import dev.copal.trace.store.ByteWriter;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Up to {@link #MOST_PAGES} ascending pages: which of their lines were read and perhaps which
 * bytes, which of their bytes were written, and by which segments of a group. A segment's own is a
 * group of one.
 */
final class Footprint {
  static final int MOST_PAGES = 1024;
  static final long ONLY_SEGMENT = 1;

  /** More masks than this for each segment would add much to a trace, so only groups keep them. */
  private static final int MOST_READ_MASKS = 1024;

  final long[] pages;
  final long[] readLines;
  final long[] writtenLines;
  final long[] readers;
  final long[] writers;

  /** For each page, where the masks of its written lines start in {@link #bytes}. */
  final int[] firstMask;

  /** For each page, the bytes read of each line; null if any byte of {@link #readLines} may be. */
  final long[] @Nullable [] readBytes;

  long[] bytes;
  private int size;
  private int maskCount;

  Footprint(int pageCount) {
    pages = new long[pageCount];
    readLines = new long[pageCount];
    writtenLines = new long[pageCount];
    readers = new long[pageCount];
    writers = new long[pageCount];
    firstMask = new int[pageCount];
    readBytes = new long[pageCount][];
    bytes = new long[pageCount + 1];
  }

  /** Adds a page. {@link #addBytes} must follow for each line written. */
  void addPage(
      long page,
      long read,
      long @Nullable [] bytesRead,
      long written,
      long readBy,
      long writtenBy) {
    readBytes[size] = bytesRead;
    pages[size] = page;
    readLines[size] = read;
    writtenLines[size] = written;
    readers[size] = readBy;
    writers[size] = writtenBy;
    firstMask[size++] = maskCount;
  }

  void addBytes(long mask) {
    if (maskCount == bytes.length) {
      bytes = Arrays.copyOf(bytes, 2 * maskCount);
    }
    bytes[maskCount++] = mask;
  }

  long weight() {
    long exact = Arrays.stream(readBytes).filter(Objects::nonNull).count();
    return (7L * pages.length + bytes.length + exact * Long.SIZE) * Long.BYTES;
  }

  /** The segments that may have read or written a byte from {@code first} to {@code last}. */
  long segmentsTouching(boolean write, long first, long last) {
    long segments = 0;
    int found = Arrays.binarySearch(pages, first >> PAGE_BITS);
    for (int i = found < 0 ? ~found : found; i < size && pages[i] <= last >> PAGE_BITS; i++) {
      long base = pages[i] << PAGE_BITS;
      int from = (int) (Math.max(first, base) - base);
      int to = (int) (Math.min(last, base + (1 << PAGE_BITS) - 1) - base);
      if (touched(write, i, from, to)) {
        segments |= write ? writers[i] : readers[i];
      }
    }
    return segments;
  }

  private static long lines(int from, int to) {
    return Masks.between(from >> LINE_BITS, to >> LINE_BITS);
  }

  long bytesRead(int index, int line) {
    long[] masks = readBytes[index];
    return masks == null ? -1 : masks[line];
  }

  private long bytesWritten(int index, int line) {
    return bytes[firstMask[index] + Long.bitCount(writtenLines[index] & ~(-1L << line))];
  }

  private boolean touched(boolean write, int index, int from, int to) {
    long used = write ? writtenLines[index] : readLines[index];
    for (long left = used & lines(from, to); left != 0; left &= left - 1) {
      int line = Long.numberOfTrailingZeros(left);
      int base = line << LINE_BITS;
      long mask = write ? bytesWritten(index, line) : bytesRead(index, line);
      if ((mask & Masks.between(Math.max(from - base, 0), Math.min(to - base, LAST))) != 0) {
        return true;
      }
    }
    return false;
  }

  /** The number of pages, then for each the distance from the last, and its two masks of lines. */
  byte[] packPages() {
    ByteWriter out = new ByteWriter(6 * size + 16);
    out.unsigned(size);
    for (int i = 0; i < size; i++) {
      out.signed(pages[i] - (i == 0 ? 0 : pages[i - 1]));
      Masks.write(out, readLines[i]);
      Masks.write(out, writtenLines[i]);
    }
    return out.toArray();
  }

  /** The masks written. If any follow: for each page 0, or 1 and the masks of its lines read. */
  byte[] packBytes(boolean group) {
    ByteWriter out = new ByteWriter(3 * maskCount + 16);
    for (int i = 0; i < maskCount; i++) {
      Masks.write(out, bytes[i]);
    }
    if (group || Arrays.stream(readLines).map(Long::bitCount).sum() <= MOST_READ_MASKS) {
      for (int i = 0; i < size; i++) {
        long[] masks = readBytes[i];
        out.unsigned(masks == null ? 0 : 1);
        for (long left = readLines[i]; masks != null && left != 0; left &= left - 1) {
          Masks.write(out, masks[Long.numberOfTrailingZeros(left)]);
        }
      }
    }
    return out.toArray();
  }

  byte[] packSegments() {
    ByteWriter out = new ByteWriter(4 * size + 16);
    for (int i = 0; i < size; i++) {
      Masks.write(out, readers[i]);
      Masks.write(out, writers[i]);
    }
    return out.toArray();
  }

  /** Only the page numbers. */
  static long[] unpackPages(byte[] packedPages) {
    ByteReader in = new ByteReader(packedPages);
    long[] pages = new long[in.count()];
    for (int i = 0; i < pages.length; i++) {
      pages[i] = (i == 0 ? 0 : pages[i - 1]) + in.signed();
      long _ = Masks.read(in);
      long _ = Masks.read(in);
    }
    return pages;
  }

  /** Reads the three columns back. That of the segments is empty for a single segment. */
  static Footprint unpack(byte[] packedPages, byte[] packedBytes, byte[] packedSegments) {
    ByteReader pages = new ByteReader(packedPages);
    ByteReader bytes = new ByteReader(packedBytes);
    ByteReader segments = new ByteReader(packedSegments);
    Footprint footprint = new Footprint(pages.count());
    boolean group = segments.hasMore();
    long page = 0;
    for (int i = 0; i < footprint.pages.length; i++) {
      page += pages.signed();
      footprint.addPage(
          page,
          Masks.read(pages),
          null,
          Masks.read(pages),
          group ? Masks.read(segments) : ONLY_SEGMENT,
          group ? Masks.read(segments) : ONLY_SEGMENT);
      for (int left = Long.bitCount(footprint.writtenLines[i]); left > 0; left--) {
        footprint.addBytes(Masks.read(bytes));
      }
    }
    for (int i = 0; bytes.hasMore(); i++) {
      if (bytes.unsigned() != 0) {
        long[] masks = new long[Long.SIZE];
        for (long left = footprint.readLines[i]; left != 0; left &= left - 1) {
          masks[Long.numberOfTrailingZeros(left)] = Masks.read(bytes);
        }
        footprint.readBytes[i] = masks;
      }
    }
    return footprint;
  }
}
