package dev.copal.index.tables;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The second level: the union of the tables of up to {@link #SEGMENTS} segments, with the segments
 * that used each page and block. To bound memory, only the first {@link #MOST_EXACT_PAGES} pages to
 * be written keep their bytes; in the others a written line counts as written whole. Reads are
 * alike.
 */
final class GroupTally {
  static final int SEGMENTS = Long.SIZE;
  static final int MOST_EXACT_PAGES = 1 << 15;
  private static final int MOST_EXACT_READ_PAGES = 1 << 13;

  /** A page's row has these three for its reads, and then for its writes. */
  private static final int LINES = 0;

  private static final int USERS = 1;
  private static final int BYTES = 2;
  private static final int READS = 1;
  private static final int WRITES = READS + BYTES + 1;
  private static final int WIDTH = WRITES + BYTES + 1;

  private static final int RUNS = 1;
  private static final int RUNNERS = 2;

  private record Owner(LongRows pages, LongRows blocks) {}

  private final Map<Scope, Owner> owners = new LinkedHashMap<>();
  private final ExactPages readBytes = new ExactPages(MOST_EXACT_READ_PAGES);
  private final ExactPages writtenBytes = new ExactPages(MOST_EXACT_PAGES);

  void add(int segment, Summary summary) {
    long bit = 1L << (segment % SEGMENTS);
    for (Summary.Part part : summary.parts) {
      Owner owner =
          owners.computeIfAbsent(
              part.owner(), _ -> new Owner(new LongRows(WIDTH), new LongRows(RUNNERS + 1)));
      addBlocks(owner.blocks(), part.blocks(), bit);
      Footprint footprint = part.footprint();
      for (int i = 0; i < footprint.size; i++) {
        if ((footprint.reads.lines[i] | footprint.writes.lines[i]) != 0) {
          int row = owner.pages().row(footprint.pages[i]);
          addPage(owner.pages().words, row + READS, footprint.reads, i, bit, readBytes);
          addPage(owner.pages().words, row + WRITES, footprint.writes, i, bit, writtenBytes);
        }
      }
    }
  }

  List<byte[]> pack() {
    List<byte[]> batches = new ArrayList<>();
    owners.forEach((scope, owner) -> pack(scope, owner, batches));
    return batches;
  }

  private void pack(Scope scope, Owner owner, List<byte[]> batches) {
    long[] pages = owner.pages().sortedKeys();
    long[] words = owner.pages().words;
    int next = 0;
    do {
      BlockColumn blocks = next == 0 ? column(owner.blocks()) : BlockColumn.EMPTY;
      Footprint footprint = new Footprint();
      for (; next < pages.length && !footprint.isFull(); next++) {
        int row = owner.pages().find(pages[next]);
        int page = footprint.addPage(pages[next]);
        takePage(words, row + READS, footprint.reads, page, readBytes);
        takePage(words, row + WRITES, footprint.writes, page, writtenBytes);
      }
      batches.add(
          TableFile.pack(new Summary.Part(scope, blocks, footprint, TableFile.ABSENT), true));
    } while (next < pages.length);
  }

  private static void addBlocks(LongRows blocks, BlockColumn column, long bit) {
    for (int i = 0; i < column.ids().length; i++) {
      int row = blocks.row(column.ids()[i]);
      blocks.words[row + RUNS] += column.counts()[i];
      blocks.words[row + RUNNERS] |= bit;
    }
  }

  private static void addPage(
      long[] words, int use, Footprint.Side side, int page, long bit, ExactPages exact) {
    long lines = side.lines[page];
    if (lines == 0) {
      return;
    } else if (words[use + USERS] == 0) {
      words[use + BYTES] = exact.add();
    }
    words[use + LINES] |= lines;
    words[use + USERS] |= bit;
    long[] bytes = exact.of(words[use + BYTES]);
    long[] given = side.bytes;
    int next = side.first[page];
    for (long left = lines; bytes != null && left != 0; left &= left - 1) {
      bytes[Long.bitCount((left & -left) - 1)] |= given[next++];
    }
  }

  private static void takePage(
      long[] words, int use, Footprint.Side side, int page, ExactPages exact) {
    long[] bytes = exact.of(words[use + BYTES]);
    if (bytes == null) {
      side.addWhole(page, words[use + LINES], words[use + USERS]);
    } else {
      side.add(page, words[use + LINES], words[use + USERS], bytes, 0);
    }
  }

  private static BlockColumn column(LongRows blocks) {
    long[] keys = blocks.sortedKeys();
    BlockColumn column =
        new BlockColumn(new int[keys.length], new long[keys.length], new long[keys.length]);
    for (int i = 0; i < keys.length; i++) {
      int row = blocks.find(keys[i]);
      column.ids()[i] = (int) keys[i];
      column.counts()[i] = blocks.words[row + RUNS];
      column.segments()[i] = blocks.words[row + RUNNERS];
    }
    return column;
  }
}
