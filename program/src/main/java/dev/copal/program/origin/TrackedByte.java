package dev.copal.program.origin;

import dev.copal.index.lookup.Tick;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One byte of the value that was asked about, at some point in its history.
 *
 * @param cell where the byte is at that point
 * @param index which byte of the value it becomes
 */
record TrackedByte(Cell cell, int index, byte value) {
  TrackedByte at(Cell other) {
    return new TrackedByte(other, index, value);
  }

  /**
   * Sorts bytes into runs that lie in consecutive cells. If several bytes are in one cell, as
   * happens before a broadcast, only the first is kept.
   */
  static List<List<TrackedByte>> runs(Collection<TrackedByte> bytes) {
    List<TrackedByte> sorted = new ArrayList<>(bytes);
    sorted.sort(
        Comparator.comparing(TrackedByte::cell, Cell.ORDER).thenComparingInt(TrackedByte::index));
    List<List<TrackedByte>> runs = new ArrayList<>();
    Cell last = null;
    for (TrackedByte each : sorted) {
      if (each.cell.equals(last)) {
        continue;
      }
      if (last == null || !each.cell.follows(last)) {
        runs.add(new ArrayList<>());
      }
      runs.getLast().add(each);
      last = each.cell;
    }
    return runs;
  }

  static OriginStep step(
      List<TrackedByte> run,
      Tick tick,
      OriginStep.Kind kind,
      @Nullable Place from,
      @Nullable String note) {
    byte[] bytes = new byte[run.size()];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = run.get(i).value;
    }
    TrackedByte first = run.getFirst();
    return new OriginStep(
        tick, kind, first.cell.place(run.size()), bytes, first.index, from, note, 0);
  }
}
