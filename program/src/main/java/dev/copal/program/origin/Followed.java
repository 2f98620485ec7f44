package dev.copal.program.origin;

import dev.copal.index.lookup.Tick;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A byte of the value that was asked about, and where it is at some point of its way. */
record Followed(Cell cell, int index, byte value) {
  Followed at(Cell other) {
    return new Followed(other, index, value);
  }

  /**
   * Cuts bytes into runs of neighbours. Of several in one cell, as after a broadcast, one stays.
   */
  static List<List<Followed>> runs(Collection<Followed> bytes) {
    List<Followed> sorted = new ArrayList<>(bytes);
    sorted.sort(Comparator.comparing(Followed::cell, Cell.ORDER).thenComparingInt(Followed::index));
    List<List<Followed>> runs = new ArrayList<>();
    Cell last = null;
    for (Followed each : sorted) {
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
      List<Followed> run,
      Tick tick,
      OriginStep.Kind kind,
      @Nullable Place from,
      @Nullable String note) {
    byte[] bytes = new byte[run.size()];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = run.get(i).value;
    }
    Followed first = run.getFirst();
    return new OriginStep(
        tick, kind, first.cell.place(run.size()), bytes, first.index, from, note, 0);
  }
}
