package dev.copal.dbt.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.copal.base.syscalls.Syscall;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says which pages of a process are its own: written, and no longer a file's or plain zeros. */
public final class PageMap implements AutoCloseable {
  /** Pages in a row, which are all in memory or all swapped out. */
  public record PageRun(long start, long end, boolean swapped) {}

  private static final long PAGE = 4096;
  private static final long PAGEMAP_SCAN = 0xc060_6610L;

  /** A scan's categories: a file's page or the zero page, and present or swapped. */
  private static final long NOT_OWN = 0x4 | 0x20;

  private static final long IS_SWAPPED = 0x10;
  private static final long EXISTS = 0x8 | IS_SWAPPED;
  private static final int WALK_END_AT = 32;
  private static final int RUN_WORDS = 3;
  private static final int MOST_RUNS = 256;

  /** The bits of a page's entry. */
  private static final long PRESENT_OR_SWAPPED = 3L << 62;

  private static final long SWAPPED = 1L << 62;
  private static final long OF_FILE = 1L << 61;
  private static final int MOST_ENTRIES = 1 << 15;

  private final Descriptor file;

  private PageMap(Descriptor file) {
    this.file = file;
  }

  public static @Nullable PageMap open(int tid) {
    Descriptor file = Descriptor.open(Proc.path(tid, "pagemap"), false);
    return file == null ? null : new PageMap(file);
  }

  public List<PageRun> ownPages(long start, long end) {
    List<PageRun> scanned = scan(start, end);
    return scanned != null ? scanned : readEntries(start, end);
  }

  /** Null before Linux 6.7. It passes over terabytes of untouched address space at once. */
  @Nullable List<PageRun> scan(long start, long end) {
    List<PageRun> runs = new ArrayList<>();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment found = arena.allocate(JAVA_LONG, (long) RUN_WORDS * MOST_RUNS);
      for (long at = start; at < end; ) {
        long[] words = {
          0, 0, at, end, 0, found.address(), MOST_RUNS, 0, NOT_OWN, NOT_OWN, EXISTS, IS_SWAPPED
        };
        words[0] = (long) words.length * Long.BYTES;
        MemorySegment request = arena.allocateFrom(JAVA_LONG, words);
        long count = Libc.syscall(Syscall.IOCTL, file.number(), PAGEMAP_SCAN, request.address(), 0);
        if (count < 0) {
          return null;
        }
        for (long i = 0; i < count; i++) {
          add(
              runs,
              found.getAtIndex(JAVA_LONG, RUN_WORDS * i),
              found.getAtIndex(JAVA_LONG, RUN_WORDS * i + 1),
              found.getAtIndex(JAVA_LONG, RUN_WORDS * i + 2) != 0);
        }
        at = count < MOST_RUNS ? end : request.get(JAVA_LONG, WALK_END_AT);
      }
    }
    return runs;
  }

  List<PageRun> readEntries(long start, long end) {
    List<PageRun> runs = new ArrayList<>();
    for (long at = start; at < end; at += MOST_ENTRIES * PAGE) {
      int wanted = (int) Math.min(MOST_ENTRIES, (end - at) / PAGE);
      ByteBuffer entries =
          ByteBuffer.wrap(file.read(at / PAGE * Long.BYTES, wanted * Long.BYTES))
              .order(ByteOrder.LITTLE_ENDIAN);
      for (long page = at; entries.remaining() >= Long.BYTES; page += PAGE) {
        long entry = entries.getLong();
        if ((entry & PRESENT_OR_SWAPPED) != 0 && (entry & OF_FILE) == 0) {
          add(runs, page, page + PAGE, (entry & SWAPPED) != 0);
        }
      }
    }
    return runs;
  }

  private static void add(List<PageRun> runs, long start, long end, boolean swapped) {
    if (!runs.isEmpty() && runs.getLast().end() >= start && runs.getLast().swapped() == swapped) {
      PageRun last = runs.removeLast();
      runs.add(new PageRun(last.start(), Math.max(end, last.end()), swapped));
    } else {
      runs.add(new PageRun(start, end, swapped));
    }
  }

  @Override
  public void close() {
    file.close();
  }
}
