package dev.copal.trace.replay;

import dev.copal.trace.store.ByteReader;
import java.util.Arrays;

/**
 * The logged values that were not the predicted ones: the only values that a segment stores. They
 * are kept by site, in three columns: how many each site has, how many right predictions came
 * before each, and its difference from the site's previous value. In memory, in pairs of words:
 *
 * <pre>
 * a site                                    an entry
 * | entry:32 | hits before it:32 | value |  | hits | difference |
 * </pre>
 */
public final class Surprises {
  /** The three columns, as variable-length integers. */
  @SuppressWarnings("ArrayRecordComponent")
  public record Packed(byte[] counts, byte[] gaps, byte[] values) {}

  public static final int WORDS = 2;

  /** More hits than a segment has runs: it ends each site's entries. */
  private static final long NEVER = 0xffff_ffffL;

  public long[] sites = {};
  public long[] entries = {};

  private int siteCount;

  void start(int count) {
    siteCount = count;
    if (sites.length < Math.multiplyExact(WORDS, count)) {
      sites = new long[Math.multiplyExact(2 * WORDS, count)];
    }
    Arrays.fill(sites, 0, WORDS * count, 0);
  }

  /** Makes room for this many entries. */
  private void expect(int count) {
    if (entries.length < WORDS * count) {
      entries = new long[WORDS * (count + count / 4)];
    }
  }

  /** A site's next value. {@code site} is the index of its first word. */
  long decode(int site, long predicted) {
    long value = predicted;
    if ((int) sites[site] != 0) {
      sites[site]--;
    } else {
      int entry = (int) (sites[site] >>> Integer.SIZE);
      value = sites[site + 1] + entries[entry + 1];
      sites[site] = countdown(entry + WORDS);
    }
    sites[site + 1] = value;
    return value;
  }

  /** Loads the columns, and points each site at its own entries. */
  public void unpack(Packed packed) {
    ByteReader counts = new ByteReader(packed.counts());
    ByteReader gaps = new ByteReader(packed.gaps());
    ByteReader values = new ByteReader(packed.values());
    expect(packed.gaps().length + siteCount);
    int at = 0;
    for (int site = 0; site < WORDS * siteCount; site += WORDS) {
      int first = at;
      for (int left = counts.unsignedInt(); left > 0; left--) {
        entries[at++] = gaps.unsignedInt();
        entries[at++] = values.signed();
      }
      entries[at] = NEVER;
      at += WORDS;
      sites[site] = countdown(first);
    }
    if (counts.hasMore() || gaps.hasMore() || values.hasMore()) {
      throw counts.malformed("values that belong to no site");
    }
  }

  private long countdown(int entry) {
    return (long) entry << Integer.SIZE | entries[entry];
  }
}
