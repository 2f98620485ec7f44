package dev.copal.program.origin;

import dev.copal.trace.model.Register;
import org.jspecify.annotations.Nullable;

/** {@code movs}, {@code stos} and {@code lods}, of which one execution may do many elements. */
final class StringMoves {
  private static final long DIRECTION_FLAG = 1 << 10;

  private StringMoves() {}

  /** Null if the byte is computed. */
  static @Nullable Source of(Execution run, Cell cell) {
    if (run.name.startsWith("LODS") && cell.slot() == Register.RAX) {
      return loaded(run, cell);
    } else if (!cell.inMemory()) {
      return null;
    } else if (run.name.startsWith("STOS")) {
      return run.copy(1, Math.floorMod(cell.position() - run.address(0, 0), run.size(0)));
    }
    return run.name.startsWith("MOVS") ? new Source.Copy(run.memory(moved(run, cell))) : null;
  }

  private static Source loaded(Execution run, Cell cell) {
    long advance = run.after().slots()[Register.RSI] - run.valueOf(Register.RSI);
    int index = cell.byteInRegister();
    if (advance == 0 || (index >= run.size(0) && run.size(0) < Integer.BYTES)) {
      return new Source.Untouched(cell);
    }
    long last = run.address(1, 0) + advance - (long) Long.signum(advance) * run.size(0);
    return index < run.size(0) ? new Source.Copy(run.memory(last + index)) : Source.ZERO_EXTENSION;
  }

  /** When the ranges overlap, an element may be a copy of one that this execution wrote. */
  private static long moved(Execution run, Cell cell) {
    int size = run.size(0);
    int direction = (run.valueOf(Register.RFLAGS) & DIRECTION_FLAG) == 0 ? 1 : -1;
    long first = run.address(0, 0) + (direction > 0 ? 0 : size - 1);
    long lag = (run.address(0, 0) - run.address(1, 0)) * direction;
    long done = (cell.position() - first) * direction;
    if (lag >= size) {
      done %= lag;
    }
    while (lag > 0 && done >= lag && (done - lag) / size < done / size) {
      done -= lag;
    }
    return first + (done - lag) * direction;
  }
}
