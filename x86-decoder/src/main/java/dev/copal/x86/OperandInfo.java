package dev.copal.x86;

import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.OpAccess;
import com.github.icedland.iced.x86.info.UsedMemory;
import dev.copal.x86.ir.Reg;
import org.jspecify.annotations.Nullable;

/** Translates what iced-x86 reports about an instruction's operands into the IR's terms. */
public final class OperandInfo {
  private OperandInfo() {}

  /**
   * The full register of the IR that one of iced's registers is part of, or null if the IR does not
   * track it. An MMX register is the x87 register of the same number, and {@code fs} and {@code gs}
   * stand for their bases.
   */
  public static @Nullable Reg fullRegister(int register) {
    if (Register.isGPR(register)) {
      return IrBuilder.general(register);
    } else if (Register.isVectorRegister(register)) {
      return IrBuilder.vector(register);
    } else if (Register.isK(register)) {
      return new Reg(Reg.Bank.MASK, Register.getNumber(register));
    } else if (Register.isST(register) || Register.isMM(register)) {
      return new Reg(Reg.Bank.X87, Register.getNumber(register));
    }
    return IrBuilder.segment(register);
  }

  /** Whether one of iced's registers is {@code ah}, {@code ch}, {@code dh} or {@code bh}. */
  public static boolean isHighByte(int register) {
    return register >= Register.AH && register <= Register.BH;
  }

  /** The size of an access in bytes, or 0 if it has no fixed size. */
  public static int size(UsedMemory used) {
    // iced-x86 keeps this in a signed byte, which the broadcast sizes overflow.
    return MemorySize.getSize(used.getMemorySize() & 0xff);
  }

  /** Whether an {@link OpAccess} may read. */
  public static boolean reads(int access) {
    return access == OpAccess.READ
        || access == OpAccess.COND_READ
        || access == OpAccess.READ_WRITE
        || access == OpAccess.READ_COND_WRITE;
  }

  /** Whether an {@link OpAccess} may write. */
  public static boolean writes(int access) {
    return access == OpAccess.WRITE
        || access == OpAccess.COND_WRITE
        || access == OpAccess.READ_WRITE
        || access == OpAccess.READ_COND_WRITE;
  }
}
