package dev.copal.instrument;

import dev.copal.trace.model.Register;
import dev.copal.x86.ir.Reg;

/**
 * Maps the IR's registers to slots. A slot is one 64-bit word of a thread's registers in a trace,
 * so a vector register has several.
 */
final class Slots {
  private Slots() {}

  static int of(Reg register, int lane) {
    return lane
        + switch (register.bank()) {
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

  /** The bits of a lane that its register has. */
  static long mask(Reg register, int lane) {
    return lowBytes(Register.at(of(register, 0)).size() - lane * Long.BYTES);
  }

  static long lowBytes(int count) {
    return count >= Long.BYTES ? -1L : (1L << (count * Byte.SIZE)) - 1;
  }
}
