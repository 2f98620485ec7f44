package dev.copal.symbols.values;

import dev.copal.base.Lazy;
import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Attribute;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.dwarf.expression.FrameState;
import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.dwarf.expression.Op;
import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.elf.SectionReader;
import dev.copal.symbols.types.Types;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Locates the parameters of a function that is not inlined. DWARF often gives a parameter's slot
 * for the whole function, although the slot holds what an earlier call left until this one stores
 * to it. A recording knows whether it has.
 */
final class Parameters {
  /** A place in the frame that holds a parameter, or else its address. */
  private record Slot(long address, boolean indirect) {}

  /** Memory as the call will first write it. */
  private record Later(FrameState now) implements FrameState {
    @Override
    public byte @Nullable [] register(int number) {
      return null;
    }

    @Override
    public byte @Nullable [] memory(long address, int size) {
      return now.memoryOnceWritten(address, size);
    }

    @Override
    public long loadBias() {
      return now.loadBias();
    }
  }

  private final EvaluationContext frame;
  private final FrameState state;
  private final Lazy<Map<Die, Supplier<Location>>> convention;

  Parameters(Die function, EvaluationContext frame) {
    this.frame = frame;
    state = frame.state();
    convention =
        new Lazy<>(() -> CallingConvention.placesOf(function, frame, state.cfa().orElseThrow()));
  }

  Location locate(Die parameter) {
    Attribute location = parameter.inherited(At.LOCATION);
    if (location == null
        && state.isAtEntry()
        && !parameter.has(At.CONST_VALUE)
        && passed(parameter) instanceof Location.InRegister held
        && state.usesEntryValue(held.register().number())) {
      // A caller need not pass what the function does not use, so only a register that it reads
      // counts.
      return held;
    } else if (location == null || state.cfa().isEmpty()) {
      return frame.locate(parameter);
    }
    try {
      Slot slot = slotOf(location);
      if (slot != null) {
        return inSlot(parameter, slot);
      }
      Location passed = state.isAtEntry() ? passed(parameter) : null;
      return passed != null
          ? passed
          : state.isAtEntry() ? frame.locateAtEntry(parameter) : frame.locate(parameter);
    } catch (Unavailable e) {
      return new Location.Missing(e);
    }
  }

  private Location inSlot(Die parameter, Slot slot) {
    boolean written = !state.isAtEntry() && state.wasWritten(slot.address);
    Location passed = written ? null : passed(parameter);
    Location later = new Location.Memory(new Later(state), slot.address);
    if (slot.indirect) {
      return written
          ? frame.locate(parameter)
          : passed != null ? passed : frame.memory(later.unsigned(Long.BYTES));
    }
    // A larger one is stored in several steps.
    return written && Types.sizeOf(parameter.type(), frame) <= Long.BYTES
        ? frame.memory(slot.address)
        : new Location.Pending(slot.address, passed != null ? passed : later);
  }

  private @Nullable Location passed(Die parameter) {
    Supplier<Location> place = convention.get().get(parameter.declaration());
    return place == null ? null : place.get();
  }

  /** Null for a parameter that the caller has put on the stack. */
  private @Nullable Slot slotOf(Attribute location) {
    SectionReader in = location.isBlock() ? location.block() : null;
    if (in == null || !in.hasMore() || in.u8() != Op.FBREG) {
      return null;
    }
    long address = in.sleb() + frame.frameBase();
    boolean indirect = in.hasMore();
    boolean simple = !indirect || (in.u8() == Op.DEREF && !in.hasMore());
    return simple && address < state.cfa().orElseThrow() ? new Slot(address, indirect) : null;
  }
}
