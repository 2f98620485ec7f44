package dev.copal.index.tables;

import static dev.copal.index.tables.Masks.LAST;
import static dev.copal.index.tables.Masks.LINE_BITS;
import static dev.copal.index.tables.Masks.PAGE_BITS;

import dev.copal.trace.store.ByteWriter;

/**
 * What one process does to its pages in one segment. A page's row is:
 *
 * <pre>
 * | page | lines read | lines written | lines written whole | first part line | its bytes |
 * | key of the bytes read |
 * | count | first tick | last tick |   for reads, writes and executions
 * </pre>
 */
final class PageTally {
  private static final int READ_LINES = 1;
  private static final int WRITTEN_LINES = 2;
  private static final int WHOLE_LINES = 3;
  private static final int FIRST_PART_LINE = 4;
  private static final int FIRST_PART_BYTES = 5;
  private static final int READ_BYTES = 6;
  private static final int USE_WORDS = 3;
  private static final int READS = 7;
  private static final int WRITES = READS + USE_WORDS;
  private static final int EXECUTIONS = WRITES + USE_WORDS;
  private static final int WIDTH = EXECUTIONS + USE_WORDS;
  private static final int FIRST = 1;
  private static final int LAST_TICK = 2;
  private static final int MOST_EXACT_READ_PAGES = 2048;

  private final LongRows pages = new LongRows(WIDTH);

  /**
   * The bytes written of lines that were not written whole at once. A page's first such line is in
   * its own row instead, which spares scattered writes a second cache miss.
   */
  private final LongRows partLines = new LongRows(2);

  private final ExactPages readBytes = new ExactPages(MOST_EXACT_READ_PAGES);

  void clear() {
    readBytes.clear();
    pages.clear();
    partLines.clear();
  }

  /** Notes accesses to one line, in any order of time. */
  void access(long line, boolean write, long bytes, long count, int firstTick, int lastTick) {
    int row = pages.row(line >> (PAGE_BITS - LINE_BITS));
    long bit = 1L << (line & LAST);
    if (!write) {
      read(row, line, bytes);
    }
    pages.words[row + (write ? WRITTEN_LINES : READ_LINES)] |= bit;
    count(row + (write ? WRITES : READS), count, firstTick, lastTick);
    if (write && bytes == -1) {
      pages.words[row + WHOLE_LINES] |= bit;
    } else if (write && (pages.words[row + WHOLE_LINES] & bit) == 0) {
      writePart(row, line, bit, bytes);
    }
  }

  private void read(int row, long line, long bytes) {
    if (pages.words[row + READ_LINES] == 0) {
      pages.words[row + READ_BYTES] = readBytes.add();
    }
    long[] masks = readBytes.of(pages.words[row + READ_BYTES]);
    if (masks != null) {
      masks[(int) line & LAST] |= bytes;
    }
  }

  private void writePart(int row, long line, long bit, long bytes) {
    if ((pages.words[row + FIRST_PART_LINE] & ~bit) == 0) {
      pages.words[row + FIRST_PART_LINE] = bit;
      pages.words[row + FIRST_PART_BYTES] |= bytes;
    } else {
      int part = partLines.row(line);
      partLines.words[part + 1] |= bytes;
    }
  }

  void execute(long pc, long count, int firstTick, int lastTick) {
    count(pages.row(pc >> PAGE_BITS) + EXECUTIONS, count, firstTick, lastTick);
  }

  /** The first tick is kept as its distance below the largest, so that a new row's 0 is neutral. */
  private void count(int at, long count, int firstTick, int lastTick) {
    long[] words = pages.words;
    words[at] += count;
    words[at + FIRST] = Math.max(words[at + FIRST], Integer.MAX_VALUE - firstTick);
    words[at + LAST_TICK] = Math.max(words[at + LAST_TICK], lastTick);
  }

  void addTo(Summary summary, Scope owner, BlockColumn blocks) {
    long[] sorted = pages.sortedKeys();
    for (int from = 0; from == 0 || from < sorted.length; from += Footprint.MOST_PAGES) {
      int size = Math.min(Footprint.MOST_PAGES, sorted.length - from);
      Footprint footprint = new Footprint(size);
      ByteWriter times = new ByteWriter(16 * size + 16);
      // Finding all rows first lets their cache misses overlap.
      int[] rows = new int[size];
      for (int i = 0; i < size; i++) {
        rows[i] = pages.find(sorted[from + i]);
      }
      for (int row : rows) {
        addPage(row, footprint);
        addTimes(row, times);
      }
      summary.add(owner, from == 0 ? blocks : BlockColumn.EMPTY, footprint, times.toArray());
    }
  }

  private void addPage(int row, Footprint footprint) {
    long[] words = pages.words;
    long written = words[row + WRITTEN_LINES];
    footprint.addPage(
        words[row],
        words[row + READ_LINES],
        readBytes.of(words[row + READ_BYTES]),
        written,
        Footprint.ONLY_SEGMENT,
        Footprint.ONLY_SEGMENT);
    for (long left = written; left != 0; left &= left - 1) {
      long line = words[row] << (PAGE_BITS - LINE_BITS) | Long.numberOfTrailingZeros(left);
      long bit = Long.lowestOneBit(left);
      if ((words[row + WHOLE_LINES] & bit) != 0) {
        footprint.addBytes(-1);
      } else if (words[row + FIRST_PART_LINE] == bit) {
        footprint.addBytes(words[row + FIRST_PART_BYTES]);
      } else {
        footprint.addBytes(partLines.words[partLines.find(line) + 1]);
      }
    }
  }

  private void addTimes(int row, ByteWriter times) {
    long[] words = pages.words;
    for (int at = row + READS; at < row + WIDTH; at += USE_WORDS) {
      times.unsigned(words[at]);
      if (words[at] != 0) {
        long first = Integer.MAX_VALUE - words[at + FIRST];
        times.unsigned(first);
        times.unsigned(words[at + LAST_TICK] - first);
      }
    }
  }
}
