package dev.copal.trace.replay;

import dev.copal.trace.store.ByteReader;
import dev.copal.trace.store.ByteWriter;
import java.util.Arrays;

/**
 * The logged values that were not the predicted ones: the only values that a segment stores. They
 * are kept by site, in three columns: how many each site has, how many right predictions came
 * before each, and its difference from the site's previous value. In memory, in pairs of words:
 *
 * <pre>
 *              a site                                    an entry
 * encoding     | hits since the last surprise | value |  | site's word:32 | hits:32 | difference |
 * decoding     | entry:32 | hits before it:32 | value |  | hits                     | difference |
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

  /** The words of {@link #entries} that encoding has filled. */
  public int used;

  private int siteCount;
  private long[] sorted = {};

  void start(int count) {
    siteCount = count;
    used = 0;
    if (sites.length < Math.multiplyExact(WORDS, count)) {
      sites = new long[Math.multiplyExact(2 * WORDS, count)];
    }
    Arrays.fill(sites, 0, WORDS * count, 0);
  }

  /** Makes room for this many entries. */
  public void expect(int count) {
    if (entries.length < WORDS * count) {
      entries = new long[WORDS * (count + count / 4)];
    }
  }

  /** Notes a site's next value. {@code site} is the index of its first word. */
  long encode(int site, long predicted, long value) {
    if (value == predicted) {
      sites[site]++;
    } else {
      entries[used++] = (long) site << Integer.SIZE | sites[site];
      entries[used++] = value - sites[site + 1];
      sites[site] = 0;
    }
    sites[site + 1] = value;
    return value;
  }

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

  /** Sorts what was encoded by site. This uses up the sites' counters. */
  public Packed pack() {
    Arrays.fill(sites, 0, WORDS * siteCount, 0);
    for (int i = 0; i < used; i += WORDS) {
      sites[(int) (entries[i] >>> Integer.SIZE)]++;
    }
    ByteWriter counts = new ByteWriter(siteCount + 16);
    long first = 0;
    for (int site = 0; site < WORDS * siteCount; site += WORDS) {
      long count = sites[site];
      counts.unsigned(count);
      sites[site] = first;
      first += WORDS * count;
    }
    if (sorted.length < used) {
      sorted = new long[used + used / 4];
    }
    for (int i = 0; i < used; i += WORDS) {
      int site = (int) (entries[i] >>> Integer.SIZE);
      int at = (int) sites[site];
      sites[site] += WORDS;
      sorted[at] = (int) entries[i];
      sorted[at + 1] = entries[i + 1];
    }
    ByteWriter gaps = new ByteWriter(used + 16);
    ByteWriter values = new ByteWriter(2 * used + 16);
    for (int i = 0; i < used; i += WORDS) {
      gaps.unsigned(sorted[i]);
      values.signed(sorted[i + 1]);
    }
    return new Packed(counts.toArray(), gaps.toArray(), values.toArray());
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
