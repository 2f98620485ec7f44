package dev.copal.index.tables;

import static dev.copal.index.tables.Masks.LAST;
import static dev.copal.index.tables.Masks.LINE_BITS;
import static dev.copal.index.tables.Masks.PAGE_BITS;

import dev.copal.trace.store.ByteReader;
import dev.copal.trace.store.ByteWriter;
import java.util.Arrays;

/**
 * Some ascending pages: which of their bytes were read and written, and by which segments of a
 * group. A segment's own is a group of one. Where the bytes are not known exactly, a line counts as
 * whole.
 */
final class Footprint {
  static final long ONLY_SEGMENT = 1;

  /** A look-up unpacks a whole footprint, so one ends with the page that takes it past this. */
  private static final int MOST_LINES = 1 << 15;

  /** More masks than this for each segment would add much to a trace, so only groups keep them. */
  private static final int MOST_READ_MASKS = 1024;

  /** The stored form, with like things together. */
  @SuppressWarnings("ArrayRecordComponent") // Bulk data, never compared or changed.
  record Packed(byte[] pages, byte[] shapes, byte[] lines, byte[] bytes, byte[] segments) {}

  /** The reads, or the writes. */
  static final class Side {
    /**
     * For each page: its lines, the segments, and where its lines' masks start in {@link #bytes}.
     */
    long[] lines = {};

    long[] segments = {};
    int[] first = {};
    long[] bytes = new long[Long.SIZE];
    int lineCount;

    /** Sets a page's lines, and returns where to put their masks. */
    int add(int page, long used, long by) {
      if (page == lines.length) {
        lines = Arrays.copyOf(lines, 2 * page + 16);
        segments = Arrays.copyOf(segments, lines.length);
        first = Arrays.copyOf(first, lines.length);
      }
      lines[page] = used;
      segments[page] = by;
      first[page] = lineCount;
      lineCount += Long.bitCount(used);
      if (bytes.length < lineCount) {
        bytes = Arrays.copyOf(bytes, 2 * lineCount);
      }
      return first[page];
    }

    /** Sets a page's lines, given a mask for each line of the page from {@code at} on. */
    void add(int page, long used, long by, long[] masks, int at) {
      int next = add(page, used, by);
      long[] all = bytes;
      for (long left = used; left != 0; left &= left - 1) {
        all[next++] = masks[at + Long.bitCount((left & -left) - 1)];
      }
    }

    /** Sets a page's lines, which count as whole. */
    void addWhole(int page, long used, long by) {
      int next = add(page, used, by);
      Arrays.fill(bytes, next, lineCount, -1);
    }

    private boolean touches(int page, int from, int to) {
      long wanted = lines[page] & Masks.between(from >> LINE_BITS, to >> LINE_BITS);
      for (long left = wanted; left != 0; left &= left - 1) {
        int line = Long.numberOfTrailingZeros(left);
        int base = line << LINE_BITS;
        long mask = bytes[first[page] + Long.bitCount(lines[page] & ~(-1L << line))];
        if ((mask & Masks.between(Math.max(from - base, 0), Math.min(to - base, LAST))) != 0) {
          return true;
        }
      }
      return false;
    }

    private void writeBytes(ByteWriter shapes, ByteWriter details) {
      for (int i = 0; i < lineCount; i++) {
        Masks.write(shapes, details, bytes[i]);
      }
    }

    private void readBytes(ByteReader shapes, ByteReader details) {
      for (int i = 0; i < lineCount; i++) {
        bytes[i] = Masks.read(shapes, details);
      }
    }
  }

  final Side reads = new Side();
  final Side writes = new Side();
  long[] pages = {};
  int size;

  /** Adds a page, and returns its place. Both sides must then get it too. */
  int addPage(long page) {
    if (size == pages.length) {
      pages = Arrays.copyOf(pages, 2 * size + 16);
    }
    pages[size] = page;
    return size++;
  }

  boolean isFull() {
    return reads.lineCount + writes.lineCount >= MOST_LINES;
  }

  long weight() {
    return (6L * pages.length + reads.bytes.length + writes.bytes.length) * Long.BYTES;
  }

  /** The segments that may have read or written a byte from {@code first} to {@code last}. */
  long segmentsTouching(boolean write, long first, long last) {
    Side side = write ? writes : reads;
    long segments = 0;
    int found = Arrays.binarySearch(pages, 0, size, first >> PAGE_BITS);
    for (int i = found < 0 ? ~found : found; i < size && pages[i] <= last >> PAGE_BITS; i++) {
      long base = pages[i] << PAGE_BITS;
      int from = (int) (Math.max(first, base) - base);
      int to = (int) (Math.min(last, base + (1 << PAGE_BITS) - 1) - base);
      segments |= side.touches(i, from, to) ? side.segments[i] : 0;
    }
    return segments;
  }

  Packed pack(boolean group) {
    ByteWriter gaps = new ByteWriter(size + 16);
    ByteWriter shapes = new ByteWriter(2 * size + writes.lineCount + 16);
    ByteWriter lines = new ByteWriter(8 * size + 16);
    ByteWriter bytes = new ByteWriter(4 * writes.lineCount + 16);
    ByteWriter segments = new ByteWriter();
    gaps.unsigned(size);
    for (int i = 0; i < size; i++) {
      gaps.signed(pages[i] - (i == 0 ? 0 : pages[i - 1]));
      Masks.write(shapes, lines, reads.lines[i]);
    }
    for (int i = 0; i < size; i++) {
      Masks.write(shapes, lines, swapped(writes.lines[i], reads.lines[i]));
    }
    for (int i = 0; group && i < size; i++) {
      Masks.write(shapes, segments, reads.segments[i]);
      Masks.write(shapes, segments, writes.segments[i] ^ reads.segments[i]);
    }
    writes.writeBytes(shapes, bytes);
    if (group || reads.lineCount <= MOST_READ_MASKS) {
      reads.writeBytes(shapes, bytes);
    }
    return new Packed(
        gaps.toArray(), shapes.toArray(), lines.toArray(), bytes.toArray(), segments.toArray());
  }

  /** Exchanges no lines and the lines read, so that writing just those has the shortest code. */
  private static long swapped(long lines, long read) {
    return lines == read ? 0 : lines == 0 ? read : lines;
  }

  /** Only the page numbers. */
  static long[] unpackPages(byte[] packed) {
    ByteReader in = new ByteReader(packed);
    long[] pages = new long[in.count()];
    for (int i = 0; i < pages.length; i++) {
      pages[i] = (i == 0 ? 0 : pages[i - 1]) + in.signed();
    }
    return pages;
  }

  static Footprint unpack(Packed packed, boolean group) {
    ByteReader shapes = new ByteReader(packed.shapes());
    ByteReader lines = new ByteReader(packed.lines());
    ByteReader bytes = new ByteReader(packed.bytes());
    ByteReader segments = new ByteReader(packed.segments());
    Footprint footprint = new Footprint();
    footprint.pages = unpackPages(packed.pages());
    footprint.size = footprint.pages.length;
    for (int i = 0; i < footprint.size; i++) {
      footprint.reads.addWhole(i, Masks.read(shapes, lines), ONLY_SEGMENT);
    }
    for (int i = 0; i < footprint.size; i++) {
      long written = swapped(Masks.read(shapes, lines), footprint.reads.lines[i]);
      footprint.writes.add(i, written, ONLY_SEGMENT);
    }
    for (int i = 0; group && i < footprint.size; i++) {
      footprint.reads.segments[i] = Masks.read(shapes, segments);
      footprint.writes.segments[i] = Masks.read(shapes, segments) ^ footprint.reads.segments[i];
    }
    footprint.writes.readBytes(shapes, bytes);
    if (shapes.hasMore()) {
      footprint.reads.readBytes(shapes, bytes);
    }
    return footprint;
  }
}
