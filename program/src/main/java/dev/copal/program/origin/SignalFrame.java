package dev.copal.program.origin;

import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import dev.copal.x86.flow.ByteSource;
import dev.copal.x86.flow.SaveArea;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The registers that the kernel keeps on the stack while a signal handler runs. */
final class SignalFrame {
  /** Offsets from the handler's first stack pointer. */
  private static final int REGISTERS_AT = 48;

  private static final int EXTENDED_POINTER_AT = REGISTERS_AT + 184;

  /**
   * Offsets in the save area: of a magic number that says it has an xsave header, and of the mask
   * of its components.
   */
  private static final int MAGIC_AT = 464;

  private static final int COMPONENTS_AT = 472;
  private static final int MAGIC = 0x46505853;

  /** The registers in the order of the kernel's {@code struct sigcontext}. */
  private static final List<Integer> SLOTS =
      List.of(
          8,
          9,
          10,
          11,
          12,
          13,
          14,
          15,
          Register.RDI,
          Register.RSI,
          Register.RBP,
          Register.RBX,
          Register.RDX,
          Register.RAX,
          Register.RCX,
          Register.RSP,
          Place.RIP.slot(),
          Register.RFLAGS);

  private final Memory memory;
  private final GuestThread thread;
  private final long address;
  private final long time;
  private final ThreadState state;
  private final RecordedState recorded;
  private final String note;
  private @Nullable SaveArea extended;

  /** A frame that holds {@code state} just before {@code time}. */
  SignalFrame(
      Memory memory, GuestThread thread, long address, long time, ThreadState state, String note) {
    this.memory = memory;
    this.thread = thread;
    this.address = address;
    this.time = time;
    this.state = state;
    this.note = note;
    recorded = new RecordedState(memory, thread, time, () -> state);
  }

  /** The register that a byte of the frame is a copy of, if any. */
  @Nullable Source saved(Cell cell) {
    long offset = cell.position() - address - REGISTERS_AT;
    if (offset >= 0 && offset < (long) SLOTS.size() * Long.BYTES) {
      int slot = SLOTS.get((int) offset / Long.BYTES);
      Cell from = Cell.ofSlot(thread.tid(), slot).plus(offset % Long.BYTES);
      // The kernel adjusts the flags, and the result and pc of an interrupted system call.
      boolean same = Bytes.in(state, from) == (byte) read(cell.position(), 1).value();
      return same && slot != Register.RFLAGS ? new Source.Copy(from, note) : null;
    }
    return extended().saved(cell.position()) instanceof ByteSource.Copy copy
        ? recorded.sourceOf(copy, note)
        : null;
  }

  /** The byte of the frame that a register is restored from, if any. */
  @Nullable Source restored(Cell cell) {
    int place = SLOTS.indexOf(cell.slot());
    if (place >= 0 && cell.slot() != Register.RFLAGS) {
      long from = address + REGISTERS_AT + (long) place * Long.BYTES + cell.byteInRegister();
      return new Source.Copy(Cell.ofMemory(thread.space(), from), note);
    }
    return cell.isIn(Register.K0, Register.SLOTS)
        ? recorded.sourceOf(extended().restored(RecordedState.locationOf(cell)), note)
        : null;
  }

  private SaveArea extended() {
    if (extended == null) {
      long area = read(address + EXTENDED_POINTER_AT, Long.BYTES).value();
      boolean hasHeader = read(area + MAGIC_AT, Integer.BYTES).value() == MAGIC;
      long components =
          hasHeader ? read(area + COMPONENTS_AT, Long.BYTES).value() : SaveArea.LEGACY_COMPONENTS;
      extended = new SaveArea(area, components, hasHeader, recorded, recorded);
    }
    return extended;
  }

  private MemoryBytes read(long from, int size) {
    return memory.read(thread.space(), from, size, time);
  }
}
