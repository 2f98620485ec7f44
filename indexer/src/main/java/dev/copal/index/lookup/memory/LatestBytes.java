package dev.copal.index.lookup.memory;

import java.util.List;

/** Memory being pieced together: each byte keeps the value with the latest stamp. */
final class LatestBytes {
  private static final int SMALL_PART = 1 << AccessLog.GRANULE_BITS;

  final byte[] bytes;
  private final long start;

  /** For each byte, 0 while it is as it was first mapped. */
  private final long[] stamps;

  LatestBytes(long start, int size) {
    this.start = start;
    bytes = new byte[size];
    stamps = new long[size];
  }

  boolean written(int index) {
    return stamps[index] != 0;
  }

  /** Notes that some bytes were just given values that date from a stamp. */
  void date(long from, long to, long stamp) {
    for (int i = (int) (from - start); i < to - start; i++) {
      stamps[i] = stamp;
    }
  }

  /** Applies the writes of a backward sweep, going on only for the bytes that are still open. */
  void paint(AccessSearch.Sweep sweep) {
    while (sweep.advance()) {
      AccessLog log = sweep.log();
      List<Span> spans = sweep.spans();
      for (Span span : spans) {
        long origin = start - span.shift();
        log.walk(span, true, (row, from, to) -> paint(log, row, origin, from, to));
      }
      for (Span span : spans) {
        resumeOpenParts(sweep, span);
      }
    }
  }

  /** Returns whether an earlier write could still show in the part. */
  private boolean paint(AccessLog log, int row, long origin, long partStart, long partEnd) {
    long stamp = log.stamp(row);
    long address = log.address(row);
    long end = Math.min(partEnd, address + log.size(row));
    for (long at = Math.max(partStart, address); at < end; at++) {
      int i = (int) (at - origin);
      if (stamps[i] < stamp) {
        stamps[i] = stamp;
        bytes[i] = log.byteOf(row, (int) (at - address));
      }
    }
    boolean open = partEnd - partStart > SMALL_PART;
    for (long at = partStart; at < partEnd && !open; at++) {
      open = stamps[(int) (at - origin)] < stamp;
    }
    return open;
  }

  private void resumeOpenParts(AccessSearch.Sweep sweep, Span span) {
    long origin = start - span.shift();
    long settled = sweep.start();
    for (long at = span.start(); at < span.end(); at++) {
      long from = at;
      while (at < span.end() && stamps[(int) (at - origin)] < settled) {
        at++;
      }
      if (from < at) {
        sweep.resume(span.narrowed(from, at));
      }
    }
  }
}
