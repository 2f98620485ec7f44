package dev.copal.x86.flow;

import dev.copal.x86.Lifter;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import dev.copal.x86.ir.Reg;

/** Says whether some code needs what a register holds as it starts. */
public final class LiveRegisters {
  private static final int WIDEST_VECTOR = 64;

  private LiveRegisters() {}

  /**
   * Whether it surely reads a general register before it writes it. It looks no further than the
   * first branch.
   */
  public static boolean isRead(byte[] code, int register) {
    var lifter = new Lifter(WIDEST_VECTOR, true);
    for (Lifted next = lifter.lift(code, 0, 0);
        next != null;
        next = lifter.lift(code, (int) next.nextPc(), next.nextPc())) {
      if ((next.generalRegisters() >> register & 1) != 0) {
        return next.inputs().contains(Reg.general(register));
      } else if (!(next.control() instanceof Control.Next) || next.nextPc() == code.length) {
        return false;
      }
    }
    return false;
  }
}
