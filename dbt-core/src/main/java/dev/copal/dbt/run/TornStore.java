package dev.copal.dbt.run;

import com.github.icedland.iced.x86.Mnemonic;
import dev.copal.base.linux.Signals;
import dev.copal.dbt.context.EffectiveAddress;
import dev.copal.dbt.context.XsaveArea;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.HostCpu;
import dev.copal.dbt.linux.SignalInfo;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.x86.Disassembler;
import dev.copal.x86.ir.Address;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import dev.copal.x86.ir.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A store that spans pages and faults on one of them. It may have written some bytes first, and
 * which depends on the instruction and the CPU. To find out, we invert the bytes of its destination
 * and let it fault once more. The bytes that are no longer inverted are those that it writes.
 */
final class TornStore {
  private record Destination(Address address, int size) {}

  private final GuestMemory memory;
  private final List<Change.MemoryWrite> atFirstFault = new ArrayList<>();
  private final List<Change> changes = new ArrayList<>();

  private TornStore(GuestMemory memory) {
    this.memory = memory;
  }

  /** Null unless the fault may have torn a store. Otherwise the instruction must run again. */
  static @Nullable TornStore begin(
      Task task, Lifted instruction, long[] registers, SignalInfo fault, HostCpu cpu) {
    Destination destination = destination(instruction, cpu);
    if (destination == null) {
      return null;
    }
    long start = EffectiveAddress.of(destination.address(), registers);
    long end = start + destination.size();
    boolean onePage = (start ^ (end - 1)) >>> Long.numberOfTrailingZeros(Mapping.PAGE_SIZE) == 0;
    if (onePage || fault.address() < start || fault.address() >= end) {
      return null;
    }
    TornStore store = new TornStore(task.space().memory);
    for (long page = start & -Mapping.PAGE_SIZE; page < end; page += Mapping.PAGE_SIZE) {
      long from = Math.max(start, page);
      long to = Math.min(end, page + Mapping.PAGE_SIZE);
      Mapping mapping = task.space().mappings.at(page);
      if (mapping == null || !mapping.allows(Mapping.WRITE)) {
        continue;
      }
      // Others could see shared bytes change, and a file could grow so that no fault comes.
      if (!mapping.shared() && fault.number() == Signals.SEGV) {
        store.invert(from, (int) (to - from));
      } else if (store.changes.isEmpty()) {
        store.changes.add(
            new Change.Warning(
                "'%s' faulted, and any writes that it made first are not recorded"
                    .formatted(Disassembler.text(instruction.decoded()))));
      }
    }
    return store;
  }

  /** After the second fault: puts the memory back, and says what was written. */
  List<Change> finish() {
    for (Change.MemoryWrite piece : atFirstFault) {
      byte[] first = piece.bytes();
      byte[] second = Arrays.copyOf(memory.read(piece.address(), first.length), first.length);
      memory.write(piece.address(), first);
      for (int from = 0, to = 0; to <= first.length; to++) {
        if (to == first.length || second[to] == (byte) ~first[to]) {
          if (from < to) {
            byte[] run = Arrays.copyOfRange(first, from, to);
            changes.add(new Change.MemoryWrite(piece.address() + from, run));
          }
          from = to + 1;
        }
      }
    }
    return changes;
  }

  private void invert(long address, int size) {
    byte[] bytes = memory.read(address, size);
    if (bytes.length > 0) {
      atFirstFault.add(new Change.MemoryWrite(address, bytes));
      byte[] inverted = new byte[bytes.length];
      for (int i = 0; i < bytes.length; i++) {
        inverted[i] = (byte) ~bytes[i];
      }
      memory.write(address, inverted);
    }
  }

  /** The stores of any instruction but {@code enter} follow one another upwards. */
  private static @Nullable Destination destination(Lifted instruction, HostCpu cpu) {
    if (instruction.control() instanceof Control.StateTransfer state) {
      return state.saves() ? new Destination(state.area(), XsaveArea.largestSize(cpu)) : null;
    }
    Address first = null;
    int size = 0;
    for (Statement statement : instruction.statements()) {
      if (statement instanceof Statement.Store store) {
        first = first == null ? store.address() : first;
        size += store.size();
      } else if (statement instanceof Statement.MaskedAccess access && access.write()) {
        return new Destination(access.address(), access.size());
      }
    }
    return first == null || instruction.decoded().getMnemonic() == Mnemonic.ENTER
        ? null
        : new Destination(first, size);
  }
}
