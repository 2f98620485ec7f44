package dev.copal.program.heap;

import dev.copal.index.Recording;
import dev.copal.program.names.SourcePlace;
import dev.copal.trace.model.GuestThread;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Pairs frees with allocations. Another thread can be given a block before {@code free} returns, so
 * a block is given up when the call starts, and taken when the call returns.
 */
final class Ledger {
  /** An allocator call that returned. An address of 0 is none. */
  record Entry(
      GuestThread thread,
      long time,
      long endTime,
      long freed,
      long address,
      long size,
      SourcePlace caller) {}

  record Place(int space, long address) {
    // Written out because these run for every block, and a record's own are slow until optimised.
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Place that && space == that.space && address == that.address;
    }

    @Override
    public int hashCode() {
      // Blocks are aligned, so the low bits alone would leave most buckets empty.
      return 31 * Long.hashCode(address ^ address >>> 4) + space;
    }
  }

  /** In time order. */
  final List<Allocation> blocks = new ArrayList<>();

  /** The first free of each address that its space had not allocated: it may be a parent's. */
  final Map<Place, Entry> foreignFrees = new HashMap<>();

  private final Map<Place, Integer> live = new HashMap<>();
  private final Queue<Entry> returning =
      new PriorityQueue<>(Comparator.comparingLong(Entry::endTime));

  /** Takes calls in the order in which they start. */
  void add(Entry entry) {
    settle(entry.time());
    if (entry.freed() != 0) {
      Place place = new Place(entry.thread().space(), entry.freed());
      Integer row = live.remove(place);
      if (row != null) {
        blocks.set(row, blocks.get(row).freed(entry.endTime(), entry.caller()));
      } else {
        foreignFrees.putIfAbsent(place, entry);
      }
    }
    if (entry.address() != 0) {
      returning.add(entry);
    }
  }

  void finish() {
    settle(Recording.NEVER);
    live.clear();
  }

  private void settle(long time) {
    while (!returning.isEmpty() && returning.element().endTime() < time) {
      Entry entry = returning.remove();
      live.put(new Place(entry.thread().space(), entry.address()), blocks.size());
      blocks.add(
          new Allocation(
              entry.thread(),
              entry.address(),
              entry.size(),
              entry.endTime(),
              entry.caller(),
              Recording.NEVER,
              SourcePlace.UNKNOWN));
    }
  }
}
