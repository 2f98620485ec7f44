package dev.copal.x86.flow;

import static dev.copal.x86.flow.ByteSource.Produced.COMPUTED;
import static dev.copal.x86.flow.ByteSource.Produced.CONSTANT;

import com.github.icedland.iced.x86.ConditionCode;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.info.UsedRegister;
import dev.copal.x86.OperandInfo;
import dev.copal.x86.flow.ByteSource.Converted;
import dev.copal.x86.flow.ByteSource.Copy;
import dev.copal.x86.flow.ByteSource.Untouched;
import dev.copal.x86.ir.Reg;
import org.jspecify.annotations.Nullable;

/**
 * Byte rules for the x87 registers: loads, stores, exchanges, and the renaming that each push and
 * pop causes. The registers are numbered from the top of the stack, so after a pop {@code st0} is
 * the untouched former {@code st1}.
 */
final class X87Rules {
  private static final int REGISTERS = 8;

  /** Where the status word has the physical number of {@code st0}. */
  private static final int TOP_SHIFT = 11;

  private static final int EXTENDED_BYTES = 10;
  private static final Span ST0 = new Location(new Reg(Reg.Bank.X87, 0), 0).span(EXTENDED_BYTES);

  private X87Rules() {}

  /** Null if the byte is neither in an x87 register nor stored from one, or is an MMX result. */
  static @Nullable ByteSource sourceOf(Execution execution, Location location) {
    Reg register = location.register();
    ByteSource source = null;
    if (register == null && isStore(execution)) {
      source = transfer(execution, 0, ST0, execution.indexIn(0, location));
    } else if (register != null && register.bank() == Reg.Bank.X87) {
      source = inRegister(execution, register, location.index());
    }
    boolean moves = source instanceof Copy || source instanceof Converted;
    return moves && stackFaults(execution) ? COMPUTED : source;
  }

  /** The physical number of the register at the top of the stack. */
  static int top(MachineState state) {
    return (int) (state.value(Reg.X87_STATUS) >> TOP_SHIFT) & (REGISTERS - 1);
  }

  private static @Nullable ByteSource inRegister(Execution execution, Reg register, int index) {
    int popped = Math.floorMod(top(execution.after) - top(execution.before), REGISTERS);
    Reg former = new Reg(Reg.Bank.X87, (register.number() + popped) % REGISTERS);
    Location before = new Location(former, index);
    if (execution.isMmx(0) || execution.isMmx(1)) {
      // An MMX instruction sets the top to 0, after which mm<n> is the low 8 bytes of st<n>.
      if (!writes(execution, register)) {
        return new Untouched(before);
      }
      return popped == 0 && index < Long.BYTES ? null : COMPUTED;
    } else if (register.number() == 0 && popped == REGISTERS - 1 && pushes(execution)) {
      return pushed(execution, index);
    } else if (execution.mnemonic() == Mnemonic.FRSTOR) {
      return COMPUTED;
    }
    return writes(execution, former) ? replaced(execution, before) : new Untouched(before);
  }

  private static boolean pushes(Execution execution) {
    return execution.instruction.getFpuStackIncrementInfo().increment < 0
        && execution.mnemonic() != Mnemonic.FDECSTP;
  }

  private static ByteSource pushed(Execution execution, int index) {
    int operand = execution.operandCount() - 1;
    return switch (execution.mnemonic()) {
      case Mnemonic.FLD -> transfer(execution, operand, execution.span(operand), index);
      case Mnemonic.FLD1,
          Mnemonic.FLDZ,
          Mnemonic.FLDPI,
          Mnemonic.FLDL2E,
          Mnemonic.FLDL2T,
          Mnemonic.FLDLG2,
          Mnemonic.FLDLN2 ->
          CONSTANT;
      default -> COMPUTED;
    };
  }

  private static ByteSource replaced(Execution execution, Location before) {
    int index = before.index();
    return switch (execution.mnemonic()) {
      case Mnemonic.FST, Mnemonic.FSTP -> new Copy(ST0.start().plus(index));
      case Mnemonic.FXCH -> execution.copy(execution.indexIn(0, before) >= 0 ? 1 : 0, index);
      case Mnemonic.FCMOVB -> chosen(execution, ConditionCode.B, index);
      case Mnemonic.FCMOVNB -> chosen(execution, ConditionCode.AE, index);
      case Mnemonic.FCMOVE -> chosen(execution, ConditionCode.E, index);
      case Mnemonic.FCMOVNE -> chosen(execution, ConditionCode.NE, index);
      case Mnemonic.FCMOVBE -> chosen(execution, ConditionCode.BE, index);
      case Mnemonic.FCMOVNBE -> chosen(execution, ConditionCode.A, index);
      case Mnemonic.FCMOVU -> chosen(execution, ConditionCode.P, index);
      case Mnemonic.FCMOVNU -> chosen(execution, ConditionCode.NP, index);
      default -> COMPUTED;
    };
  }

  private static ByteSource chosen(Execution execution, int conditionCode, int index) {
    boolean holds =
        IrEvaluator.holds(conditionCode - ConditionCode.O, execution.before.value(Reg.FLAGS));
    return execution.copy(holds ? 1 : 0, index);
  }

  /** A load or store is a copy if its operand has the registers' own format. */
  private static ByteSource transfer(Execution execution, int operand, Span from, int index) {
    return execution.size(operand) == EXTENDED_BYTES
        ? new Copy(from.start().plus(index))
        : new Converted(from);
  }

  private static boolean isStore(Execution execution) {
    return execution.mnemonic() == Mnemonic.FST || execution.mnemonic() == Mnemonic.FSTP;
  }

  /**
   * Whether it reads an empty register or pushes onto a full stack, either of which gives a NaN.
   */
  private static boolean stackFaults(Execution execution) {
    for (UsedRegister used : execution.decoded.uses().registers()) {
      Reg register = OperandInfo.fullRegister(used.getRegister());
      if (register != null
          && register.bank() == Reg.Bank.X87
          && OperandInfo.reads(used.getAccess())
          && !isInUse(execution.before, register.number())) {
        return true;
      }
    }
    return execution.mnemonic() == Mnemonic.FLD && isInUse(execution.before, REGISTERS - 1);
  }

  private static boolean isInUse(MachineState state, int number) {
    return (state.value(Reg.X87_TAGS) >> ((top(state) + number) % REGISTERS) & 1) != 0;
  }

  private static boolean writes(Execution execution, Reg register) {
    for (UsedRegister used : execution.decoded.uses().registers()) {
      if (OperandInfo.writes(used.getAccess())
          && register.equals(OperandInfo.fullRegister(used.getRegister()))) {
        return true;
      }
    }
    return false;
  }
}
