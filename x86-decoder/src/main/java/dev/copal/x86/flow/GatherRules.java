package dev.copal.x86.flow;

import static dev.copal.x86.flow.ByteSource.Produced.ZERO_EXTENSION;

import com.github.icedland.iced.x86.Register;
import dev.copal.x86.flow.ByteSource.Copy;
import dev.copal.x86.flow.ByteSource.Untouched;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Byte rules for gathers and scatters, in which each element has an address of its own. A fault can
 * stop one of them with only some elements done.
 */
final class GatherRules {
  private GatherRules() {}

  /** Null for a byte of the mask, which these instructions clear as they go. */
  static @Nullable ByteSource sourceOf(Execution execution, Location location) {
    int memory = location.inMemory() ? 0 : 1;
    if (!execution.isMemory(memory)) {
      return null;
    }
    int elementSize = execution.size(memory);
    int indexSize = execution.instruction.isVsib64() ? Long.BYTES : Integer.BYTES;
    int indexes = Register.getSize(execution.instruction.getMemoryIndex()) / indexSize;
    int count = Math.min(execution.size(1 - memory) / elementSize, indexes);
    if (location.inMemory()) {
      return scattered(execution, location.offset(), count, elementSize);
    }
    return execution.isInRegisterOf(0, location)
        ? gathered(execution, location, count, elementSize)
        : null;
  }

  /** Where elements overlap, the highest is written last. */
  private static @Nullable ByteSource scattered(
      Execution execution, long address, int count, int elementSize) {
    for (int element = count - 1; element >= 0; element--) {
      long index = address - execution.address(0, element);
      if (index >= 0 && index < elementSize && wasMoved(execution, element, elementSize)) {
        return execution.copy(1, element * elementSize + (int) index);
      }
    }
    return null;
  }

  private static ByteSource gathered(
      Execution execution, Location location, int count, int elementSize) {
    int element = location.index() / elementSize;
    if (element >= count) {
      // The rest of the register is zeroed, unless a fault came first.
      return execution.after.byteAt(location) == 0 ? ZERO_EXTENSION : new Untouched(location);
    }
    return wasMoved(execution, element, elementSize)
        ? new Copy(Location.memory(execution.address(1, element) + location.index() % elementSize))
        : new Untouched(location);
  }

  /** An element was moved if the instruction cleared its bit of the mask. */
  private static boolean wasMoved(Execution execution, int element, int elementSize) {
    boolean inMaskRegister = execution.instruction.hasOpMask();
    int bit = inMaskRegister ? element : (element + 1) * elementSize * Byte.SIZE - 1;
    Span mask =
        inMaskRegister
            ? Objects.requireNonNull(Execution.spanOf(execution.instruction.getOpMask()))
            : execution.span(2);
    Location location = mask.start().plus(bit / Byte.SIZE);
    int cleared = execution.before.byteAt(location) & ~execution.after.byteAt(location);
    return (cleared >> (bit % Byte.SIZE) & 1) != 0;
  }
}
