package dev.copal.program.origin;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The vector moves whose elements go to places that only their run decides. */
final class Gathers {
  private Gathers() {}

  /** A gather or a scatter. Null for the mask, which they clear. */
  static @Nullable Source of(Execution run, Cell cell) {
    int memory = cell.inMemory() ? 0 : 1;
    if (!run.isMemory(memory)) {
      return null;
    }
    int element = run.size(memory);
    int indexSize = run.instruction.isVsib64() ? Long.BYTES : Integer.BYTES;
    int indexes = Objects.requireNonNull(run.register(run.instruction.getMemoryIndex())).size();
    int count = Math.min(run.size(1 - memory) / element, indexes / indexSize);
    if (cell.inMemory()) {
      for (int i = count - 1; i >= 0; i--) {
        long index = cell.position() - run.address(0, i);
        if (index >= 0 && index < element && wasMoved(run, i, element)) {
          return run.copy(1, i * element + (int) index);
        }
      }
      return null;
    } else if (run.indexIn(0, cell.plus(-cell.byteInRegister())) != 0) {
      return null;
    }
    int index = cell.byteInRegister();
    if (index >= count * element) {
      return Bytes.in(run.after(), cell) == 0 ? Source.ZERO_EXTENSION : new Source.Untouched(cell);
    }
    return wasMoved(run, index / element, element)
        ? new Source.Copy(run.memory(run.address(1, index / element) + index % element))
        : new Source.Untouched(cell);
  }

  /** Each element that is done leaves the mask. A fault stops the instruction with some left. */
  private static boolean wasMoved(Execution run, int position, int element) {
    boolean opMask = run.instruction.hasOpMask();
    int bit = opMask ? position : (position + 1) * element * Byte.SIZE - 1;
    Place mask =
        opMask ? Objects.requireNonNull(run.register(run.instruction.getOpMask())) : run.place(2);
    Cell cell = Cell.first(mask).plus(bit / Byte.SIZE);
    int cleared = Bytes.in(run.before(), cell) & ~Bytes.in(run.after(), cell);
    return (cleared >> (bit % Byte.SIZE) & 1) != 0;
  }

  /** A compress, or an enabled element of an expand. */
  static Source packed(Execution run, Cell cell, int index) {
    int element = VectorMoves.elementSize(run.name);
    int position = index / element;
    long mask = run.mask();
    if (run.name.contains("EXPAND")) {
      return run.copy(1, Long.bitCount(mask & ~(-1L << position)) * element + index % element);
    }
    for (int i = 0; i < position; i++) {
      mask &= mask - 1;
    }
    int from = Long.numberOfTrailingZeros(mask) * element;
    return from < run.size(1)
        ? run.copy(1, from + index % element)
        : VectorMoves.maskedOff(run, cell);
  }
}
