package dev.copal.symbols.dwarf;

import dev.copal.symbols.elf.Malformed;
import dev.copal.symbols.elf.SectionReader;
import java.util.Arrays;

/** Where each entry of a unit is and how they nest, in the order in which they are stored. */
final class DieTree {
  private static final int MAX_DEPTH = 512;

  private long[] offsets = new long[64];
  private int[] tags = new int[64];
  private int[] parents = new int[64];

  /** The index after an entry's last descendant. */
  private int[] ends = new int[64];

  private int count;

  DieTree(Unit unit) {
    Malformed.salvage(() -> read(unit));
  }

  private void read(Unit unit) {
    SectionReader in = unit.entries();
    int parent = -1;
    int depth = 0;
    do {
      int offset = in.position();
      long code = in.uleb();
      if (code != 0) {
        Abbreviations.Layout layout = unit.layout(code);
        for (Abbreviations.Field field : layout.fields()) {
          unit.readValue(in, field.form());
        }
        add(offset, layout.tag(), parent);
        if (layout.hasChildren()) {
          parent = count - 1;
          ends[parent] = Integer.MAX_VALUE;
          if (++depth > MAX_DEPTH) {
            throw in.malformed("entries nest too deeply");
          }
        }
      } else if (parent >= 0) {
        ends[parent] = count;
        parent = parents[parent];
        depth--;
      }
    } while (parent >= 0 && in.hasMore());
  }

  private void add(int offset, int tag, int parent) {
    if (count == offsets.length) {
      offsets = Arrays.copyOf(offsets, count * 2);
      tags = Arrays.copyOf(tags, count * 2);
      parents = Arrays.copyOf(parents, count * 2);
      ends = Arrays.copyOf(ends, count * 2);
    }
    offsets[count] = offset;
    tags[count] = tag;
    parents[count] = parent;
    ends[count] = count + 1;
    count++;
  }

  int count() {
    return count;
  }

  /** Negative if no entry starts there. */
  int indexOf(long offset) {
    return Arrays.binarySearch(offsets, 0, count, offset);
  }

  long offset(int index) {
    return offsets[index];
  }

  int tag(int index) {
    return tags[index];
  }

  int parent(int index) {
    return parents[index];
  }

  int end(int index) {
    return Math.min(ends[index], count);
  }
}
