package dev.copal.sql.effects;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.memory.Access;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.Register;
import dev.copal.trace.replay.Replay;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How the steps of the kernel become rows, in the views and the look-ups alike. */
public final class KernelWrites {
  /** A longer write is cut into rows of this many bytes, counting from its start. */
  private static final int LARGEST_ROW = Access.LARGEST_PIECE;

  /** A row: an address or a register's first slot, and what was written there. */
  @SuppressWarnings("ArrayRecordComponent") // Bulk data, never compared or changed.
  public record Row(long address, byte[] bytes) {}

  private KernelWrites() {}

  /** The column {@code source}. */
  public static String source(boolean byKernel) {
    return byKernel ? "kernel" : "instruction";
  }

  /** The bytes of the row that starts at an offset into a write. */
  private static byte[] rowAt(byte[] write, int offset) {
    return write.length <= LARGEST_ROW
        ? write
        : Arrays.copyOfRange(write, offset, Math.min(write.length, offset + LARGEST_ROW));
  }

  /** Up to 8 bytes, little-endian and zero-extended. */
  public static long valueOf(byte[] bytes) {
    long value = 0;
    for (int i = bytes.length - 1; i >= 0; i--) {
      value = value << Byte.SIZE | Byte.toUnsignedLong(bytes[i]);
    }
    return value;
  }

  public static List<Row> toMemory(Event.KernelStep step) {
    List<Row> rows = new ArrayList<>();
    for (Change change : step.changes()) {
      if (change instanceof Change.MemoryWrite(long address, byte[] bytes)) {
        for (int offset = 0; offset < bytes.length; offset += LARGEST_ROW) {
          rows.add(new Row(address + offset, rowAt(bytes, offset)));
        }
      }
    }
    return rows;
  }

  /** The register writes of the step that a replay has just passed. */
  static List<Row> toRegisters(
      Event.KernelStep step, long time, Replay replay, Recording recording) {
    List<Row> rows = new ArrayList<>();
    long[] slots = before(step, time, replay, recording);
    boolean known = slots != null;
    slots = slots != null ? slots.clone() : new long[Register.SLOTS];
    for (Change change : step.changes()) {
      if (change instanceof Change.RegisterWrite(int slot, long value)) {
        slots[slot] = value;
        rows.add(new Row(slot, Register.at(slot).bytes(slots)));
      } else if (change instanceof Change.RegistersSet(long[] registers, boolean fresh)) {
        for (Register register : Register.on(recording.trace().manifest().vectorBytes())) {
          if (fresh || !known || !register.same(slots, registers)) {
            rows.add(new Row(register.slot(), register.bytes(registers)));
          }
        }
        slots = registers.clone();
        known = true;
      }
    }
    return rows;
  }

  /** The registers that a step's first setting of them all is compared with, if it is. */
  private static long @Nullable [] before(
      Event.KernelStep step, long time, Replay replay, Recording recording) {
    List<Change> sets =
        step.changes().stream().filter(Change.RegistersSet.class::isInstance).toList();
    if (sets.isEmpty() || ((Change.RegistersSet) sets.getFirst()).fresh()) {
      return null;
    }
    if (sets.size() == 1 && replay.registersBeforeEvent() != null) {
      return replay.registersBeforeEvent();
    }
    ThreadState state = recording.registers().of(replay.thread().tid(), time);
    return state == null ? null : state.slots();
  }
}
