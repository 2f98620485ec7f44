package dev.copal.program.origin;

import java.util.Collection;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Compilers pack small fields into a register, and take them out, with shifts and masks. Such an
 * instruction is a copy if all the bytes that are asked about come unchanged from one operand.
 */
final class Fields {
  private final Execution run;
  private final int size;
  private int first = Integer.MAX_VALUE;
  private int last;

  Fields(Execution run, Collection<Cell> asked) {
    this.run = run;
    size = run.size(0);
    for (Cell cell : asked) {
      int index = run.indexIn(0, cell);
      first = index < 0 ? first : Math.min(first, index);
      last = Math.max(last, index);
    }
  }

  /** Null if the byte is computed. */
  @Nullable Source source(int index) {
    return switch (run.name) {
      case "AND" -> masked(index, 0xff);
      case "OR" -> run.isImmediate(1) || run.sameRegister(0, 1) ? masked(index, 0) : merged(index);
      default -> shifted(index);
    };
  }

  private @Nullable Source masked(int index, int neutral) {
    if (run.sameRegister(0, 1) || (run.isImmediate(1) && all(1, neutral))) {
      return run.copy(0, index);
    }
    return run.isImmediate(1) && all(1, neutral ^ 0xff) ? Source.CONSTANT : null;
  }

  private @Nullable Source merged(int index) {
    if (last - first + 1 == size || all(0, 0) == all(1, 0)) {
      return null;
    }
    return run.copy(all(0, 0) ? 1 : 0, index);
  }

  private @Nullable Source shifted(int index) {
    int operand = run.count() - 2;
    int bits = run.immediate() & (size == Long.BYTES ? Long.SIZE - 1 : Integer.SIZE - 1);
    if (!run.isImmediate(operand + 1) || bits % Byte.SIZE != 0) {
      return null;
    }
    int distance = bits / Byte.SIZE * (run.name.endsWith("L") ? -1 : 1);
    if (run.name.startsWith("RO")) {
      return run.copy(operand, Math.floorMod(index + distance, size));
    }
    return first + distance >= 0 && last + distance < size
        ? run.copy(operand, index + distance)
        : null;
  }

  private boolean all(int operand, int value) {
    return IntStream.rangeClosed(first, last).allMatch(i -> run.byteOf(operand, i) == value);
  }
}
