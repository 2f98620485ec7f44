package dev.copal.index.lookup;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import dev.copal.trace.replay.Effects;
import dev.copal.trace.replay.RecipeStep;
import dev.copal.trace.replay.Replay;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Every value that each thread's registers take in some of a segment, for look-ups in any order.
 */
final class RegisterLog {
  private static final int BYTES_OF_A_VALUE = Integer.BYTES + Long.BYTES;

  /** One slot's values, each with the first tick before which it holds. */
  private static final class Values {
    int[] ticks = new int[1];
    long[] values = new long[1];
    int count;

    void set(int tick, long value) {
      if (count > 0 && values[count - 1] == value) {
        return;
      }
      if (count > 0 && ticks[count - 1] == tick) {
        count--;
      } else if (count == ticks.length) {
        ticks = Arrays.copyOf(ticks, 2 * count);
        values = Arrays.copyOf(values, 2 * count);
      }
      ticks[count] = tick;
      values[count++] = value;
    }

    long at(int tick) {
      int place = Arrays.binarySearch(ticks, 0, count, tick);
      return values[place < 0 ? ~place - 1 : place];
    }
  }

  final TickRange ticks;

  private final Map<Integer, Values[]> threads = new HashMap<>();
  private final ByteBuffer wide =
      ByteBuffer.allocate(RecipeStep.LARGEST_ACCESS).order(ByteOrder.LITTLE_ENDIAN);

  /** Takes a replay with {@link Replay.Detail#REGISTERS} from its start to the range's end. */
  RegisterLog(Replay replay, TickRange ticks) {
    this.ticks = ticks;
    replay.skipTo(ticks.first());
    for (GuestThread thread : replay.timeline().threads()) {
      long[] registers = replay.registers(thread.tid());
      if (registers != null) {
        setAll(thread.tid(), ticks.first(), registers);
      }
    }
    while (replay.advance(ticks.end())) {
      int tid = replay.thread().tid();
      switch (replay.event()) {
        case null -> addAll(threads.get(tid), replay.registerWrites());
        case Event.Checkpoint(long[] registers) -> setAll(tid, replay.tick(), registers);
        case Event.KernelStep step -> step.changes().forEach(c -> apply(tid, replay.tick(), c));
        default -> {}
      }
    }
  }

  long bytes() {
    long bytes = 0;
    for (Values[] slots : threads.values()) {
      for (Values slot : slots) {
        bytes += (slot.ticks.length + 6L) * BYTES_OF_A_VALUE;
      }
    }
    return bytes;
  }

  /** A thread's registers just before a tick, or null if the segment has not given them by then. */
  long @Nullable [] at(int tid, int tick) {
    Values[] slots = threads.get(tid);
    if (slots == null || slots[0].ticks[0] > tick) {
      return null;
    }
    long[] registers = new long[Register.SLOTS];
    for (int slot = 0; slot < registers.length; slot++) {
      registers[slot] = slots[slot].at(tick);
    }
    return registers;
  }

  private void apply(int tid, int tick, Change change) {
    Values[] slots = threads.get(tid);
    if (change instanceof Change.RegistersSet set) {
      setAll(tid, tick, set.registers());
    } else if (slots != null && change instanceof Change.RegisterWrite(int slot, long value)) {
      slots[slot].set(tick, value);
    }
  }

  private void setAll(int tid, int tick, long[] registers) {
    Values[] slots = threads.get(tid);
    if (slots == null) {
      slots = new Values[Register.SLOTS];
      Arrays.setAll(slots, _ -> new Values());
      threads.put(tid, slots);
    }
    for (int slot = 0; slot < slots.length; slot++) {
      slots[slot].set(tick, registers[slot]);
    }
  }

  private void addAll(Values @Nullable [] slots, Effects writes) {
    for (int row = 0; slots != null && row < writes.count(); row++) {
      int slot = (int) writes.address(row);
      int size = writes.size(row);
      if (size <= Long.BYTES) {
        slots[slot].set(writes.tick(row) + 1, writes.value(row));
        continue;
      }
      wide.putLong((size - 1) & -Long.BYTES, 0);
      writes.copyBytes(row, wide.array(), 0);
      for (int at = 0; at < size; at += Long.BYTES) {
        slots[slot++].set(writes.tick(row) + 1, wide.getLong(at));
      }
    }
  }
}
