package dev.copal.sql.tables;

import dev.copal.index.tables.Use;
import dev.copal.sql.duckdb.Ranges;
import dev.copal.sql.effects.KernelWrites;
import dev.copal.trace.model.Event;
import dev.copal.trace.replay.Effects;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.replay.ReplayPool;
import dev.copal.trace.store.Segment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Groups the accesses of one segment by process, address, size and kind. */
final class AddressTally {
  private static final long GOLDEN_RATIO = 0x9e3779b97f4a7c15L;

  static final class Row {
    final int pid;
    final long address;
    final int size;
    final boolean write;
    final long firstTime;
    long lastTime;
    long count;

    Row(int pid, long address, int size, boolean write, long firstTime) {
      this.pid = pid;
      this.address = address;
      this.size = size;
      this.write = write;
      this.firstTime = firstTime;
    }
  }

  private final boolean wantsReads;
  private final boolean wantsWrites;
  private final Ranges addresses;
  private final List<Row> rows = new ArrayList<>();

  /** Open addressing, at most half full. */
  private @Nullable Row[] table = new Row[1024];

  AddressTally(List<Use> uses, Ranges addresses) {
    wantsReads = uses.contains(Use.READ);
    wantsWrites = uses.contains(Use.WRITE);
    this.addresses = addresses;
  }

  /** The rows, in order of their first times. */
  List<Row> of(Segment segment) {
    long startTime = segment.info().startTime();
    ReplayPool.replay(segment, Replay.Detail.MEMORY, replay -> see(replay, startTime));
    return rows;
  }

  private void see(Replay replay, long startTime) {
    int pid = replay.thread().pid();
    Effects each = replay.accesses();
    for (int i = 0; i < each.count(); i++) {
      add(pid, each.address(i), each.size(i), each.isWrite(i), startTime + each.tick(i));
    }
    if (replay.event() instanceof Event.KernelStep step) {
      for (KernelWrites.Row row : KernelWrites.toMemory(step)) {
        add(pid, row.address(), row.bytes().length, true, startTime + replay.tick() - 1);
      }
    }
  }

  private void add(int pid, long address, int size, boolean write, long time) {
    if (!(write ? wantsWrites : wantsReads) || !addresses.contains(address)) {
      return;
    }
    int slot = slotOf(pid, address, size, write);
    Row row = table[slot];
    if (row == null) {
      row = new Row(pid, address, size, write, time);
      table[slot] = row;
      rows.add(row);
      if (2 * rows.size() > table.length) {
        table = new Row[4 * table.length];
        rows.forEach(each -> table[slotOf(each.pid, each.address, each.size, each.write)] = each);
      }
    }
    row.lastTime = time;
    row.count++;
  }

  private int slotOf(int pid, long address, int size, boolean write) {
    long hash = (address + ((long) pid << Integer.SIZE)) * GOLDEN_RATIO;
    int slot = (int) (hash >>> Integer.SIZE);
    while (true) {
      slot &= table.length - 1;
      Row row = table[slot];
      if (row == null
          || (row.address == address && row.size == size && row.write == write && row.pid == pid)) {
        return slot;
      }
      slot++;
    }
  }
}
