package dev.copal.index.tables;

import dev.copal.trace.store.ByteReader;
import dev.copal.trace.store.ByteWriter;
import java.util.Arrays;
import java.util.BitSet;

/**
 * The blocks that one process ran, in ascending order of id.
 *
 * @param segments for each block, the segments of the group that ran it; empty for one segment
 */
@SuppressWarnings("ArrayRecordComponent") // Bulk data, never compared or changed.
record BlockColumn(int[] ids, long[] counts, long[] segments) {
  static final long[] NO_SEGMENTS = {};
  static final BlockColumn EMPTY = new BlockColumn(new int[0], new long[0], NO_SEGMENTS);

  long weight() {
    return 20L * ids.length;
  }

  long segmentsRunning(BitSet wanted) {
    long found = 0;
    for (int i = 0; i < ids.length; i++) {
      if (wanted.get(ids[i])) {
        found |= segments[i];
      }
    }
    return found;
  }

  /** The runs of both, without the segments. */
  BlockColumn plus(BlockColumn other) {
    int[] allIds = new int[ids.length + other.ids.length];
    long[] sums = new long[allIds.length];
    int size = 0;
    for (int mine = 0, theirs = 0; mine < ids.length || theirs < other.ids.length; size++) {
      int myId = mine < ids.length ? ids[mine] : Integer.MAX_VALUE;
      int theirId = theirs < other.ids.length ? other.ids[theirs] : Integer.MAX_VALUE;
      allIds[size] = Math.min(myId, theirId);
      sums[size] =
          (myId <= theirId ? counts[mine++] : 0) + (theirId <= myId ? other.counts[theirs++] : 0);
    }
    return new BlockColumn(Arrays.copyOf(allIds, size), Arrays.copyOf(sums, size), NO_SEGMENTS);
  }

  /** The number of blocks, then each one's distance from the last. */
  byte[] packIds() {
    ByteWriter out = new ByteWriter(2 * ids.length + 16);
    out.unsigned(ids.length);
    for (int i = 0; i < ids.length; i++) {
      out.unsigned((long) ids[i] - (i == 0 ? 0 : ids[i - 1]));
    }
    return out.toArray();
  }

  /** Every count, then every mask of segments. */
  byte[] packRuns() {
    ByteWriter out = new ByteWriter(2 * ids.length + 16);
    for (long count : counts) {
      out.unsigned(count);
    }
    for (long mask : segments) {
      Masks.write(out, out, mask);
    }
    return out.toArray();
  }

  static BlockColumn unpack(byte[] packedIds, byte[] packedRuns) {
    ByteReader gaps = new ByteReader(packedIds);
    ByteReader runs = new ByteReader(packedRuns);
    int[] ids = new int[gaps.count()];
    long[] counts = new long[ids.length];
    for (int i = 0; i < ids.length; i++) {
      ids[i] = Math.addExact(i == 0 ? 0 : ids[i - 1], gaps.unsignedInt());
      counts[i] = runs.unsigned();
    }
    long[] segments = new long[runs.hasMore() ? ids.length : 0];
    for (int i = 0; i < segments.length; i++) {
      segments[i] = Masks.read(runs, runs);
    }
    return new BlockColumn(ids, counts, segments);
  }
}
