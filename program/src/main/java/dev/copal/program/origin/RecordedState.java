package dev.copal.program.origin;

import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import dev.copal.x86.flow.ByteSource;
import dev.copal.x86.flow.Location;
import dev.copal.x86.flow.MachineState;
import dev.copal.x86.flow.Span;
import dev.copal.x86.ir.Reg;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A recorded thread at one time, in the form that the decoder's data flow reads. It also translates
 * between the flow's locations and the trace's cells, which name a thread or an address space.
 */
final class RecordedState implements MachineState {
  private final Memory memory;
  private final GuestThread thread;
  private final long time;
  private final Supplier<ThreadState> lookup;
  private @Nullable ThreadState registers;

  /** The registers are looked up on first use, because that may replay part of a segment. */
  RecordedState(Memory memory, GuestThread thread, long time, Supplier<ThreadState> lookup) {
    this.memory = memory;
    this.thread = thread;
    this.time = time;
    this.lookup = lookup;
  }

  /** The first slot of one of the IR's registers. */
  static int slotOf(Reg register) {
    return switch (register.bank()) {
      case GENERAL -> register.number();
      case FLAGS -> Register.RFLAGS;
      case FS_BASE -> Register.FS_BASE;
      case GS_BASE -> Register.GS_BASE;
      case MXCSR -> Register.MXCSR;
      case X87_CONTROL -> Register.FCW;
      case X87_STATUS -> Register.FSW;
      case X87_TAGS -> Register.FTW;
      case MASK -> Register.K0 + register.number();
      case X87 -> Register.ST0 + register.number() * Register.ST_SLOTS;
      case VECTOR -> Register.ZMM0 + register.number() * Register.ZMM_SLOTS;
    };
  }

  /** The flow's name for a byte, which must not be one of the instruction pointer. */
  static Location locationOf(Cell cell) {
    return cell.inMemory()
        ? Location.memory(cell.position())
        : new Location(registerAt(cell.slot()), cell.byteInRegister());
  }

  private static Reg registerAt(int slot) {
    if (slot < Register.RFLAGS) {
      return Reg.general(slot);
    } else if (slot >= Register.ZMM0) {
      return Reg.vector((slot - Register.ZMM0) / Register.ZMM_SLOTS);
    } else if (slot >= Register.ST0) {
      return new Reg(Reg.Bank.X87, (slot - Register.ST0) / Register.ST_SLOTS);
    } else if (slot >= Register.K0) {
      return new Reg(Reg.Bank.MASK, slot - Register.K0);
    }
    return switch (slot) {
      case Register.RFLAGS -> Reg.FLAGS;
      case Register.FS_BASE -> Reg.FS_BASE;
      case Register.GS_BASE -> Reg.GS_BASE;
      case Register.MXCSR -> Reg.MXCSR;
      case Register.FCW -> new Reg(Reg.Bank.X87_CONTROL, 0);
      case Register.FSW -> Reg.X87_STATUS;
      case Register.FTW -> Reg.X87_TAGS;
      default -> throw new IllegalArgumentException("no register has slot " + slot);
    };
  }

  @Override
  public long lane(Reg register, int lane) {
    return registers().slots()[slotOf(register) + lane];
  }

  @Override
  public byte[] read(long address, int size) {
    return memory.read(thread.space(), address, size, time).bytes();
  }

  /** The bytes at a place of this thread, or null if some are not known. */
  byte @Nullable [] bytesAt(Place place) {
    return switch (place) {
      case Place.InRegister part -> Bytes.in(registers(), part);
      case Place.InMemory(int space, long address, int size) -> {
        MemoryBytes held = memory.read(space, address, size, time);
        yield held.allKnown() ? held.bytes() : null;
      }
    };
  }

  Cell cellOf(Location location) {
    Reg register = location.register();
    return register == null
        ? Cell.ofMemory(thread.space(), location.offset())
        : Cell.ofSlot(thread.tid(), slotOf(register)).plus(location.offset());
  }

  Place placeOf(Span span) {
    return cellOf(span.start()).place(span.size());
  }

  /** The flow's answer as a source in this thread. A plain copy gets {@code copyNote}. */
  Source sourceOf(ByteSource source, @Nullable String copyNote) {
    return switch (source) {
      case ByteSource.Copy(Location from) -> new Source.Copy(cellOf(from), copyNote);
      case ByteSource.NotMoved(Location from) ->
          new Source.Copy(cellOf(from), "the condition was false");
      case ByteSource.Untouched(Location before) -> new Source.Untouched(cellOf(before));
      case ByteSource.Converted(Span from) -> new Source.Converted(placeOf(from));
      case ByteSource.SignExtension _ -> Source.SIGN_EXTENSION;
      case ByteSource.Produced produced ->
          switch (produced) {
            case COMPUTED -> Source.COMPUTED;
            case COMPUTED_OR_KEPT ->
                new Source.End(OriginStep.Kind.COMPUTED, "or kept, if its mask bit is clear");
            case CONSTANT -> Source.CONSTANT;
            case RETURN_ADDRESS -> new Source.End(OriginStep.Kind.CONSTANT, "return address");
            case INITIAL_STATE ->
                new Source.End(OriginStep.Kind.CONSTANT, "restored to its initial state");
            case ZERO_EXTENSION -> Source.ZERO_EXTENSION;
            case UNKNOWN ->
                Source.unknown("an MMX register was read while the x87 stack was in use");
          };
    };
  }

  private ThreadState registers() {
    registers = registers != null ? registers : lookup.get();
    return registers;
  }
}
