package dev.copal.symbols.dwarf;

import dev.copal.symbols.dwarf.expression.Op;
import dev.copal.symbols.elf.SectionReader;
import org.jspecify.annotations.Nullable;

/**
 * Where a variable is that lives as long as the process or the thread.
 *
 * @param address the ELF address, or the offset in the thread-local block
 */
public record FixedPlace(long address, boolean threadLocal) {
  /** Null for any other variable. */
  public static @Nullable FixedPlace of(Die variable) {
    Attribute location = variable.own(At.LOCATION);
    if (location == null || !location.isBlock()) {
      return null;
    }
    SectionReader in = location.block();
    int op = in.hasMore() ? in.u8() : Op.NOP;
    if (op == Op.ADDR || op == Op.ADDRX || op == Op.GNU_ADDR_INDEX) {
      long address = op == Op.ADDR ? in.u64() : variable.unit().indexedAddress(in.uleb());
      return in.hasMore() ? null : new FixedPlace(address, false);
    } else if (Op.isFixedConstant(op) || op == Op.CONSTX || op == Op.GNU_CONST_INDEX) {
      long offset =
          Op.isFixedConstant(op)
              ? Op.readFixedConstant(op, in)
              : variable.unit().indexedAddress(in.uleb());
      int last = in.remaining() == 1 ? in.u8() : Op.NOP;
      boolean threadLocal = last == Op.FORM_TLS_ADDRESS || last == Op.GNU_PUSH_TLS_ADDRESS;
      return threadLocal ? new FixedPlace(offset, true) : null;
    }
    return null;
  }
}
