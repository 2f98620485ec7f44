package dev.copal.index.tables;

import static dev.copal.index.tables.Masks.LAST;
import static dev.copal.index.tables.Masks.LINE_BITS;
import static dev.copal.index.tables.Masks.PAGE_BITS;

import dev.copal.trace.replay.PageAccesses;
import dev.copal.trace.store.ByteReader;
import dev.copal.trace.store.ByteWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * What one process does to its pages in one segment. A page's row is:
 *
 * <pre>
 * | page | count | first tick | last tick |                   for executions
 *        | count | first tick | last tick | lines | bytes |   for reads, then for writes
 * </pre>
 *
 * While a page has one line, its bytes are that line's mask, which spares scattered accesses a
 * second cache miss. After that they say where in {@link #masks} each of its lines has one.
 */
final class PageTally {
  private static final int FIRST = 1;
  private static final int LAST_TICK = 2;
  private static final int LINES = 3;
  private static final int BYTES = 4;
  private static final int EXECUTIONS = 1;
  private static final int READS = EXECUTIONS + LAST_TICK + 1;
  private static final int WRITES = READS + BYTES + 1;
  private static final int WIDTH = WRITES + BYTES + 1;

  /** In the order of {@link Use}. */
  private static final int[] USES = {READS, WRITES, EXECUTIONS};

  private static final int LINE_SIZE = 1 << LINE_BITS;
  private static final int PAGE_MASK = (1 << PAGE_BITS) - 1;
  private static final long[] NO_BYTES = new long[Long.SIZE];

  /**
   * With more pages than this, their times would be most of a trace. A replay gives them instead.
   */
  private static final int MOST_TIMED_PAGES = 1 << 13;

  private final LongRows pages = new LongRows(WIDTH);
  private long[] masks = {};
  private int masksUsed;

  /** The row of the latest block that ran, which the next one mostly shares. */
  private int codeRow;

  void clear() {
    pages.clear();
    masksUsed = 0;
    codeRow = 0;
  }

  /** An access of any size, which counts once on each page. */
  void access(long address, int size, boolean write, int tick) {
    for (int done = 0; done < size; ) {
      long at = address + done;
      int part = Math.min(size - done, LINE_SIZE - ((int) at & LAST));
      int count = done == 0 || (at & PAGE_MASK) == 0 ? 1 : 0;
      access(at >> LINE_BITS, write, (-1L >>> -part) << at, count, tick, tick);
      done += part;
    }
  }

  /** Notes accesses to one line, in any order of time. */
  void access(long line, boolean write, long bytes, long count, int firstTick, int lastTick) {
    int use = pages.row(line >> (PAGE_BITS - LINE_BITS)) + (write ? WRITES : READS);
    count(use, count, firstTick, lastTick);
    addLine(use, (int) line & LAST, bytes);
  }

  void access(PageAccesses page) {
    int use = pages.row(page.page()) + (page.write() ? WRITES : READS);
    count(use, page.count(), page.firstTick(), page.lastTick());
    long[] given = page.masks();
    for (int line = 0, at = page.at(); line < Long.SIZE; line++) {
      if (given[at + line] != 0) {
        addLine(use, line, given[at + line]);
      }
    }
  }

  void execute(long pc, long count, int firstTick, int lastTick) {
    if (codeRow == 0 || pages.words[codeRow] != pc >> PAGE_BITS) {
      codeRow = pages.row(pc >> PAGE_BITS);
    }
    count(codeRow + EXECUTIONS, count, firstTick, lastTick);
  }

  private void addLine(int use, int line, long bytes) {
    long[] words = pages.words;
    long before = words[use + LINES];
    words[use + LINES] = before | (1L << line);
    if ((before & ~(1L << line)) == 0) {
      words[use + BYTES] = (before == 0 ? 0 : words[use + BYTES]) | bytes;
      return;
    } else if ((before & (before - 1)) == 0) {
      spread(use, Long.numberOfTrailingZeros(before));
    }
    masks[(int) words[use + BYTES] + line] |= bytes;
  }

  /** Gives a page that is getting its second line a mask for each. */
  private void spread(int use, int onlyLine) {
    if (masksUsed == masks.length) {
      masks = Arrays.copyOf(masks, 2 * masksUsed + Long.SIZE);
    }
    System.arraycopy(NO_BYTES, 0, masks, masksUsed, Long.SIZE);
    masks[masksUsed + onlyLine] = pages.words[use + BYTES];
    pages.words[use + BYTES] = masksUsed;
    masksUsed += Long.SIZE;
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
    // Finding all rows first lets their cache misses overlap.
    int[] rows = new int[sorted.length];
    for (int i = 0; i < rows.length; i++) {
      rows[i] = pages.find(sorted[i]);
    }
    boolean timed = summary.keepsAllTimes || rows.length <= MOST_TIMED_PAGES;
    int next = 0;
    do {
      BlockColumn ran = next == 0 ? blocks : BlockColumn.EMPTY;
      Footprint footprint = new Footprint();
      ByteWriter times = new ByteWriter();
      for (; next < rows.length && !footprint.isFull(); next++) {
        int page = footprint.addPage(sorted[next]);
        addLines(rows[next] + READS, page, footprint.reads);
        addLines(rows[next] + WRITES, page, footprint.writes);
        if (timed) {
          addTimes(rows[next], times);
        }
      }
      summary.add(new Summary.Part(owner, ran, footprint, times.toArray()));
    } while (next < rows.length);
  }

  private void addLines(int use, int page, Footprint.Side side) {
    long lines = pages.words[use + LINES];
    long bytes = pages.words[use + BYTES];
    if ((lines & (lines - 1)) != 0) {
      side.add(page, lines, Footprint.ONLY_SEGMENT, masks, (int) bytes);
      return;
    }
    int at = side.add(page, lines, Footprint.ONLY_SEGMENT);
    if (lines != 0) {
      side.bytes[at] = bytes;
    }
  }

  private void addTimes(int row, ByteWriter times) {
    long[] words = pages.words;
    for (int use : USES) {
      times.unsigned(words[row + use]);
      if (words[row + use] != 0) {
        long first = Integer.MAX_VALUE - words[row + use + FIRST];
        times.unsigned(first);
        times.unsigned(words[row + use + LAST_TICK] - first);
      }
    }
  }

  /** Reads back the times of some pages, in a segment that starts at a time. */
  static List<PageEffect> effects(Scope owner, long[] pages, byte[] packedTimes, long startTime) {
    List<PageEffect> effects = new ArrayList<>();
    ByteReader times = new ByteReader(packedTimes);
    Use[] uses = Use.values();
    for (long page : pages) {
      for (Use use : uses) {
        long count = times.unsigned();
        if (count != 0) {
          long first = startTime + times.unsigned();
          long last = first + times.unsigned();
          effects.add(
              new PageEffect(
                  owner.pid(), owner.space(), page << PAGE_BITS, use, first, last, count));
        }
      }
    }
    return effects;
  }
}
