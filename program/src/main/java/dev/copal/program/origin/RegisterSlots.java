package dev.copal.program.origin;

import dev.copal.trace.model.Register;
import dev.copal.x86.ir.Reg;

/** Translates between the registers of the IR and the slots of a trace. */
public final class RegisterSlots {
  private RegisterSlots() {}

  /** The first slot of one of the IR's registers. */
  public static int of(Reg register) {
    return switch (register.bank()) {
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

  /** The register that a slot is part of. */
  public static Reg registerAt(int slot) {
    if (slot < Register.RFLAGS) {
      return Reg.general(slot);
    } else if (slot >= Register.ZMM0) {
      return Reg.vector((slot - Register.ZMM0) / Register.ZMM_SLOTS);
    } else if (slot >= Register.ST0) {
      return new Reg(Reg.Bank.X87, (slot - Register.ST0) / Register.ST_SLOTS);
    } else if (slot >= Register.K0) {
      return new Reg(Reg.Bank.MASK, slot - Register.K0);
    }
    return switch (slot) {
      case Register.RFLAGS -> Reg.FLAGS;
      case Register.FS_BASE -> Reg.FS_BASE;
      case Register.GS_BASE -> Reg.GS_BASE;
      case Register.MXCSR -> Reg.MXCSR;
      case Register.FCW -> new Reg(Reg.Bank.X87_CONTROL, 0);
      case Register.FSW -> Reg.X87_STATUS;
      case Register.FTW -> Reg.X87_TAGS;
      default -> throw new IllegalArgumentException("no register has slot " + slot);
    };
  }
}
