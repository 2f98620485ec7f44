package dev.copal.program.origin;

import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.trace.model.GuestThread;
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

  /** The flow's name for a byte, which must not be one of the instruction pointer. */
  static Location locationOf(Cell cell) {
    return cell.inMemory()
        ? Location.memory(cell.position())
        : new Location(RegisterSlots.registerAt(cell.slot()), cell.byteInRegister());
  }

  @Override
  public long lane(Reg register, int lane) {
    return registers().slots()[RegisterSlots.of(register) + lane];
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
        : Cell.ofSlot(thread.tid(), RegisterSlots.of(register)).plus(location.offset());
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
