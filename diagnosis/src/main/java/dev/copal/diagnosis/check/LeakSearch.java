package dev.copal.diagnosis.check;

import dev.copal.diagnosis.shadow.HeapBlocks;
import dev.copal.program.addresses.StackMemory;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Register;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Finds the blocks of the running process that nothing leads to. A word leads to the block whose
 * tag it has, and failing that to the one that its value points into.
 */
final class LeakSearch {
  /** A lost block that no other lost block leads to, with what only it leads to. */
  record Leak(GuestThread thread, long start, long size, long time, long heldBytes) {}

  private static final int RED_ZONE = 128;
  private static final int UNSEEN = -1;
  private static final int REACHABLE = -2;

  private final CheckState state;
  private final HeapBlocks blocks;
  private final int[] rows;
  private final long[] starts;

  /**
   * By row: {@link #UNSEEN}, {@link #REACHABLE}, or the row of the lost block from which it was
   * reached.
   */
  private final int[] heads;

  private final int[] pending;
  private int pendingCount;
  private int head = REACHABLE;

  LeakSearch(CheckState state) {
    this.state = state;
    blocks = state.blocks();
    rows = blocks.allLive();
    starts = IntStream.of(rows).mapToLong(blocks::start).toArray();
    heads = new int[blocks.rowLimit()];
    pending = new int[rows.length + 1];
    Arrays.fill(heads, UNSEEN);
  }

  List<Leak> find(long time) {
    if (rows.length == 0) {
      return List.of();
    }
    markRoots(time);
    List<Integer> lost =
        IntStream.of(rows)
            .filter(row -> heads[row] == UNSEEN)
            .boxed()
            .sorted(Comparator.comparingLong(blocks::time))
            .toList();
    for (int row : lost) {
      if (heads[row] == UNSEEN) {
        head = row;
        mark(row);
        follow();
      }
    }
    long[] heldBytes = new long[heads.length];
    for (int row : lost) {
      int top = topOf(row);
      heldBytes[top] += top == row ? 0 : blocks.size(row);
    }
    // What a child inherited is its parent's to free.
    return lost.stream()
        .filter(row -> heads[row] == row && blocks.time(row) > state.thread.space.startTime)
        .map(
            row ->
                new Leak(
                    state.thread.id,
                    blocks.start(row),
                    blocks.size(row),
                    blocks.time(row),
                    heldBytes[row]))
        .toList();
  }

  private int topOf(int row) {
    int top = row;
    while (heads[top] != top) {
      top = heads[top];
    }
    for (int at = row; at != top; ) {
      int next = heads[at];
      heads[at] = top;
      at = next;
    }
    return top;
  }

  private void markRoots(long time) {
    NavigableMap<Long, Long> excluded = new TreeMap<>();
    List<Mapping> mappings =
        state.program.recording().spaces().mappingsAt(state.thread.id.space(), time);
    for (CheckedThread thread : state.thread.space.threads) {
      long top =
          thread.values[Register.RSP]
              - (thread == state.thread || thread.exitTime >= 0 ? 0 : RED_ZONE);
      long bottom = bottomOfStack(mappings, top);
      excluded.merge(bottom, top, Math::min);
      for (int slot = 0; thread.exitTime < 0 && slot < thread.values.length; slot++) {
        visit(
            thread.values[slot],
            thread == state.thread || thread.shadow == null ? 0 : thread.shadow.tag(slot));
      }
    }
    long[] used = state.memory().usedRanges();
    for (int i = 0; i < used.length; i += 2) {
      for (long at = used[i]; at < used[i + 1]; ) {
        at = scanOutside(at, used[i + 1], excluded);
      }
    }
    follow();
  }

  /**
   * Scans from an address to the next block or dead part of a stack, or else skips the one that it
   * is in.
   */
  private long scanOutside(long from, long limit, NavigableMap<Long, Long> excluded) {
    int below = indexAtOrBelow(from);
    Map.Entry<Long, Long> dead = excluded.floorEntry(from);
    long skipTo =
        Math.max(
            below < 0 ? 0 : starts[below] + blocks.size(rows[below]),
            dead == null ? 0 : dead.getValue());
    if (skipTo > from) {
      return skipTo;
    }
    long end =
        Math.min(
            Math.min(limit, below + 1 < starts.length ? starts[below + 1] : limit),
            Objects.requireNonNullElse(excluded.higherKey(from), limit));
    state.memory().forEachWord(from, end - from, this::visit);
    return end;
  }

  /**
   * A stack that a program has put among its own data has no known bottom, so none of it counts as
   * dead.
   */
  private static long bottomOfStack(List<Mapping> mappings, long pointer) {
    for (int i = 0; i < mappings.size(); i++) {
      Mapping mapping = mappings.get(i);
      boolean guarded =
          i > 0
              && mappings.get(i - 1).end() == mapping.start()
              && mappings.get(i - 1).protection() == 0;
      if (pointer >= mapping.start()
          && pointer < mapping.end()
          && (guarded || StackMemory.isMain(mapping))) {
        return StackMemory.isMain(mapping) && i > 0 ? mappings.get(i - 1).end() : mapping.start();
      }
    }
    return pointer;
  }

  private void visit(long value, long tag) {
    int row = blocks.withTag(tag);
    if (row == HeapBlocks.NONE || blocks.family(row) == HeapBlocks.Family.ARENA) {
      int below = value < starts[0] ? -1 : indexAtOrBelow(value);
      row =
          below >= 0 && value - starts[below] < Math.max(1, blocks.size(rows[below]))
              ? rows[below]
              : HeapBlocks.NONE;
    }
    if (row == HeapBlocks.NONE || !blocks.isLive(row)) {
      return;
    }
    if (heads[row] == UNSEEN) {
      mark(row);
    } else if (heads[row] == row) {
      heads[row] = head;
    }
  }

  private void mark(int row) {
    heads[row] = head;
    pending[pendingCount++] = row;
  }

  private void follow() {
    while (pendingCount > 0) {
      int row = pending[--pendingCount];
      state.memory().forEachWord(blocks.start(row), blocks.size(row), this::visit);
    }
  }

  private int indexAtOrBelow(long address) {
    int found = Arrays.binarySearch(starts, address);
    return found >= 0 ? found : ~found - 1;
  }
}
