package dev.copal.dbt.context;

import dev.copal.trace.model.Register;
import dev.copal.x86.ir.Address;
import dev.copal.x86.ir.Reg;

/** Works out where an operand is, from a stopped thread's registers. */
public final class EffectiveAddress {
  private EffectiveAddress() {}

  /** An index that is not a scaled register is left out. */
  public static long of(Address address, long[] registers) {
    long offset =
        address.displacement() + (address.base() == null ? 0 : registers[address.base().number()]);
    if (address.index() instanceof Address.Scaled(Reg register, int shift)) {
      offset += registers[register.number()] << shift;
    }
    offset &= -1L >>> -address.bits();
    return address.segment() == null
        ? offset
        : offset
            + registers[
                address.segment().equals(Reg.FS_BASE) ? Register.FS_BASE : Register.GS_BASE];
  }
}
