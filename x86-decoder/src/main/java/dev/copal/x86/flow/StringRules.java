package dev.copal.x86.flow;

import static dev.copal.x86.flow.ByteSource.Produced.ZERO_EXTENSION;

import com.github.icedland.iced.x86.Mnemonic;
import dev.copal.x86.flow.ByteSource.Copy;
import dev.copal.x86.flow.ByteSource.Untouched;
import dev.copal.x86.ir.Reg;
import org.jspecify.annotations.Nullable;

/**
 * Byte rules for {@code movs}, {@code stos} and {@code lods}. With a {@code rep} prefix, one
 * execution covers all the elements.
 */
final class StringRules {
  private static final long DIRECTION_FLAG = 1 << 10;

  private StringRules() {}

  /** Null if the byte is computed. */
  static @Nullable ByteSource sourceOf(Execution execution, Location location) {
    return switch (execution.mnemonic()) {
      case Mnemonic.LODSB, Mnemonic.LODSW, Mnemonic.LODSD, Mnemonic.LODSQ ->
          location.isIn(Reg.RAX) ? loaded(execution, location) : null;
      case Mnemonic.STOSB, Mnemonic.STOSW, Mnemonic.STOSD, Mnemonic.STOSQ ->
          location.inMemory() ? stored(execution, location.offset()) : null;
      case Mnemonic.MOVSB, Mnemonic.MOVSW, Mnemonic.MOVSD, Mnemonic.MOVSQ ->
          location.inMemory() ? moved(execution, location.offset()) : null;
      default -> null;
    };
  }

  /** The accumulator holds the last element that was loaded, if there was any. */
  private static ByteSource loaded(Execution execution, Location location) {
    long advance = execution.after.value(Reg.RSI) - execution.before.value(Reg.RSI);
    int index = location.index();
    int size = execution.size(0);
    if (advance == 0 || (index >= size && size < Integer.BYTES)) {
      return new Untouched(location);
    }
    long last = execution.address(1, 0) + advance - (long) Long.signum(advance) * size;
    return index < size ? new Copy(Location.memory(last + index)) : ZERO_EXTENSION;
  }

  private static ByteSource stored(Execution execution, long address) {
    return execution.copy(
        1, Math.floorMod(address - execution.span(0).start().offset(), execution.size(0)));
  }

  /**
   * When the ranges overlap, an element may be a copy of one that this execution wrote, and the
   * source is the byte where that chain starts. For example, {@code rep movsb} with {@code rdi =
   * rsi + 1} fills the destination with the first byte of the source.
   */
  private static ByteSource moved(Execution execution, long address) {
    int size = execution.size(0);
    long destination = execution.span(0).start().offset();
    int direction = (execution.before.value(Reg.FLAGS) & DIRECTION_FLAG) == 0 ? 1 : -1;
    long first = destination + (direction > 0 ? 0 : size - 1);
    // How far the reads trail the writes, and how many bytes were written before this one.
    long lag = (destination - execution.span(1).start().offset()) * direction;
    long done = (address - first) * direction;
    if (lag >= size) {
      done %= lag;
    }
    while (lag > 0 && done >= lag && (done - lag) / size < done / size) {
      done -= lag;
    }
    return new Copy(Location.memory(first + (done - lag) * direction));
  }
}
