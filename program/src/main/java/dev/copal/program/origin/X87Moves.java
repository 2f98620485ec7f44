package dev.copal.program.origin;

import com.github.icedland.iced.x86.ConditionCode;
import com.github.icedland.iced.x86.info.UsedRegister;
import dev.copal.index.lookup.ThreadState;
import dev.copal.trace.model.Register;
import org.jspecify.annotations.Nullable;

/** The x87 loads, stores and exchanges, and the turning of its stack. */
final class X87Moves {
  private static final int REGISTERS = 8;
  private static final int TOP_AT = 11;
  private static final int EXTENDED_BYTES = 10;

  private X87Moves() {}

  /** Null if the byte is neither in an x87 register nor stored from one. */
  static @Nullable Source of(Execution run, Cell cell) {
    Source source = unlessStackFaults(run, cell);
    boolean moves = source instanceof Source.Copy || source instanceof Source.Converted;
    return moves && stackFaults(run) ? Source.COMPUTED : source;
  }

  /** Reading an empty register, or pushing onto a full stack, gives a NaN. */
  private static boolean stackFaults(Execution run) {
    for (UsedRegister used : run.decoded.registers()) {
      Place.InRegister place = run.register(used.getRegister());
      if (place != null
          && Execution.reads(used.getAccess())
          && Cell.first(place).isIn(Register.ST0, Register.ZMM0)
          && !isInUse(run, (place.register().slot() - Register.ST0) / Register.ST_SLOTS)) {
        return true;
      }
    }
    return run.name.equals("FLD") && isInUse(run, REGISTERS - 1);
  }

  private static boolean isInUse(Execution run, int number) {
    return (run.valueOf(Register.FTW) >> ((topOf(run.before()) + number) % REGISTERS) & 1) != 0;
  }

  private static @Nullable Source unlessStackFaults(Execution run, Cell cell) {
    if (cell.inMemory()) {
      boolean stores = run.name.equals("FST") || run.name.equals("FSTP");
      return stores ? transfer(run, 0, top(run), run.indexIn(0, cell)) : null;
    } else if (!cell.isIn(Register.ST0, Register.ZMM0)) {
      return null;
    }
    int number = (cell.slot() - Register.ST0) / Register.ST_SLOTS;
    int index = cell.byteInRegister();
    int turn = topOf(run.after()) - topOf(run.before());
    int former = Math.floorMod(number + turn, REGISTERS);
    Cell before = run.slot(Register.ST0 + former * Register.ST_SLOTS).plus(index);
    if (!run.name.startsWith("F")) {
      // An MMX instruction resets the stack, and then names the registers as x87 does.
      boolean written = writes(run, cell);
      return !written
          ? new Source.Untouched(before)
          : turn == 0 && index < Long.BYTES ? null : Source.COMPUTED;
    } else if (number == 0
        && Math.floorMod(turn, REGISTERS) == REGISTERS - 1
        && !run.name.equals("FDECSTP")) {
      return pushed(run, index);
    } else if (run.name.equals("FRSTOR")) {
      return Source.COMPUTED;
    }
    return writes(run, before) ? replaced(run, before, index) : new Source.Untouched(before);
  }

  private static Source pushed(Execution run, int index) {
    if (run.name.equals("FLD")) {
      int operand = run.count() - 1;
      return transfer(run, operand, run.place(operand), index);
    }
    return run.name.startsWith("FLD") ? Source.CONSTANT : Source.COMPUTED;
  }

  private static Source replaced(Execution run, Cell before, int index) {
    return switch (run.name) {
      case "FST", "FSTP" -> new Source.Copy(Cell.first(top(run)).plus(index));
      case "FXCH" -> run.copy(run.indexIn(0, before) >= 0 ? 1 : 0, index);
      case "FCMOVB" -> chosen(run, ConditionCode.B, index);
      case "FCMOVNB" -> chosen(run, ConditionCode.AE, index);
      case "FCMOVE" -> chosen(run, ConditionCode.E, index);
      case "FCMOVNE" -> chosen(run, ConditionCode.NE, index);
      case "FCMOVBE" -> chosen(run, ConditionCode.BE, index);
      case "FCMOVNBE" -> chosen(run, ConditionCode.A, index);
      case "FCMOVU" -> chosen(run, ConditionCode.P, index);
      case "FCMOVNU" -> chosen(run, ConditionCode.NP, index);
      default -> Source.COMPUTED;
    };
  }

  private static Source chosen(Execution run, int condition, int index) {
    return run.copy(IntegerMoves.holds(run, condition) ? 1 : 0, index);
  }

  private static Source transfer(Execution run, int operand, Place from, int index) {
    return run.size(operand) == EXTENDED_BYTES
        ? new Source.Copy(Cell.first(from).plus(index))
        : new Source.Converted(from);
  }

  private static boolean writes(Execution run, Cell cell) {
    for (UsedRegister used : run.decoded.registers()) {
      Place.InRegister place = run.register(used.getRegister());
      if (place != null
          && Execution.writes(used.getAccess())
          && place.register().equals(cell.register())) {
        return true;
      }
    }
    return false;
  }

  private static Place top(Execution run) {
    return run.slot(Register.ST0).place(EXTENDED_BYTES);
  }

  static int topOf(ThreadState state) {
    return (int) (state.slots()[Register.FSW] >> TOP_AT) & (REGISTERS - 1);
  }
}
