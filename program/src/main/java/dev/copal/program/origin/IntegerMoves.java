package dev.copal.program.origin;

import com.github.icedland.iced.x86.ConditionCode;
import com.github.icedland.iced.x86.Instruction;
import dev.copal.trace.model.Register;
import java.util.Collection;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The instructions on general registers that copy bytes or write constants. */
final class IntegerMoves {
  private static final int CARRY = 0;
  private static final int PARITY = 2;
  private static final int ZERO = 6;
  private static final int SIGN = 7;
  private static final int OVERFLOW = 11;

  private IntegerMoves() {}

  /** Null if the byte is computed, or the instruction is not one of these. */
  static @Nullable Source of(Execution run, Cell cell, Collection<Cell> asked) {
    return switch (run.name) {
      case "PUSH" -> cell.inMemory() ? run.copy(0, pushedByte(run, cell)) : null;
      case "CALL" ->
          cell.inMemory() ? new Source.End(OriginStep.Kind.CONSTANT, "return address") : null;
      case "POP" -> popped(run, cell);
      case "LEAVE" ->
          cell.slot() == Register.RBP
                  && cell.byteInRegister() < run.size(run.decoded.memory().getFirst())
              ? new Source.Copy(run.memory(run.valueOf(Register.RBP) + cell.byteInRegister()))
              : null;
      case "SYSCALL" -> cell.slot() == Register.RCX ? Source.CONSTANT : null;
      case "CBW" -> widened(cell, Byte.BYTES);
      case "CWDE" -> widened(cell, Short.BYTES);
      case "CDQE" -> widened(cell, Integer.BYTES);
      case "XLATB" ->
          cell.byteInRegister() == 0 ? new Source.Copy(run.memory(run.address(0, 0))) : null;
      case "XCHG", "XADD" -> exchanged(run, cell);
      case "CMPXCHG" -> compared(run, cell);
      case "CMPXCHG8B", "CMPXCHG16B" -> comparedPair(run, cell);
      default -> {
        int index = run.count() == 0 || run.instruction.isVsib() ? -1 : run.indexIn(0, cell);
        yield index >= 0 ? result(run, index, asked) : above(run, 0, cell);
      }
    };
  }

  static boolean holds(Execution run, int conditionCode) {
    long flags = run.valueOf(Register.RFLAGS);
    long less = flags >> SIGN ^ flags >> OVERFLOW;
    int code = conditionCode - ConditionCode.O;
    long bit =
        switch (code / 2) {
          case 0 -> flags >> OVERFLOW;
          case 1 -> flags >> CARRY;
          case 2 -> flags >> ZERO;
          case 3 -> flags >> CARRY | flags >> ZERO;
          case 4 -> flags >> SIGN;
          case 5 -> flags >> PARITY;
          case 6 -> less;
          default -> less | flags >> ZERO;
        };
    return ((bit ^ code) & 1) != 0;
  }

  private static @Nullable Source result(Execution run, int index, Collection<Cell> asked) {
    return switch (run.name) {
      case "MOV", "MOVNTI", "MOVDIRI" -> run.copy(1, index);
      case "MOVZX" -> index < run.size(1) ? run.copy(1, index) : Source.ZERO_EXTENSION;
      case "MOVSX", "MOVSXD" -> index < run.size(1) ? run.copy(1, index) : Source.SIGN_EXTENSION;
      case "BSWAP" -> run.size(0) == Short.BYTES ? null : run.copy(0, run.size(0) - 1 - index);
      case "MOVBE" -> run.copy(1, run.size(0) - 1 - index);
      case "LEA" -> address(run, index);
      case "XOR", "SUB" -> run.sameRegister(0, 1) ? Source.CONSTANT : null;
      case "AND", "OR", "SHL", "SHR", "SAR", "ROL", "ROR", "RORX" ->
          new Fields(run, asked).source(index);
      default -> {
        if (!run.name.startsWith("CMOV")) {
          yield null;
        }
        yield holds(run, run.instruction.getConditionCode())
            ? run.copy(1, index)
            : new Source.Copy(run.cell(0, index), "the condition was false");
      }
    };
  }

  private static @Nullable Source address(Execution run, int index) {
    Instruction instruction = run.instruction;
    Place.InRegister base = run.register(instruction.getMemoryBase());
    if (run.register(instruction.getMemoryIndex()) != null) {
      return null;
    } else if (base == null) {
      return Source.CONSTANT;
    } else if (instruction.getMemoryDisplacement64() != 0) {
      return null;
    }
    return index < base.size()
        ? new Source.Copy(Cell.first(base).plus(index))
        : Source.ZERO_EXTENSION;
  }

  /** The upper half of a general register whose lower half is written. */
  private static @Nullable Source above(Execution run, int operand, Cell cell) {
    return cell.isIn(Register.RAX, Register.RFLAGS)
            && cell.byteInRegister() >= Integer.BYTES
            && run.isRegister(operand)
            && run.size(operand) == Integer.BYTES
            && run.indexIn(operand, cell.plus(-Integer.BYTES)) >= 0
        ? Source.ZERO_EXTENSION
        : null;
  }

  private static int pushedByte(Execution run, Cell cell) {
    long top = run.valueOf(Register.RSP) + run.instruction.getStackPointerIncrement();
    return (int) (cell.position() - top);
  }

  private static @Nullable Source popped(Execution run, Cell cell) {
    // An address that uses rsp is worked out after the pop.
    boolean late = cell.inMemory() && cell.indexIn(run.place(0)) < 0;
    int index = run.indexIn(0, cell.plus(late ? -run.size(0) : 0));
    return index < 0 ? null : new Source.Copy(run.memory(run.valueOf(Register.RSP) + index));
  }

  private static @Nullable Source widened(Cell cell, int size) {
    int index = cell.byteInRegister();
    if (index < size) {
      return new Source.Copy(cell);
    } else if (index < 2 * size) {
      return Source.SIGN_EXTENSION;
    }
    return size == Byte.BYTES ? null : Source.ZERO_EXTENSION;
  }

  private static @Nullable Source exchanged(Execution run, Cell cell) {
    if (run.indexIn(0, cell) >= 0) {
      return run.name.equals("XCHG") ? run.copy(1, run.indexIn(0, cell)) : null;
    } else if (run.indexIn(1, cell) >= 0) {
      return run.copy(0, run.indexIn(1, cell));
    }
    Source above = above(run, 0, cell);
    return above != null ? above : above(run, 1, cell);
  }

  private static @Nullable Source compared(Execution run, Cell cell) {
    int index = run.indexIn(0, cell);
    if (swapped(run)) {
      Source rest = Objects.requireNonNullElse(above(run, 0, cell), new Source.Untouched(cell));
      return index >= 0 ? run.copy(1, index) : rest;
    } else if (cell.slot() != Register.RAX) {
      return new Source.Untouched(cell);
    } else if (cell.byteInRegister() < run.size(0)) {
      return run.copy(0, cell.byteInRegister());
    }
    return run.size(0) == Integer.BYTES ? Source.ZERO_EXTENSION : new Source.Untouched(cell);
  }

  private static Source comparedPair(Execution run, Cell cell) {
    int half = run.size(0) / 2;
    if (swapped(run) != cell.inMemory()) {
      return new Source.Untouched(cell);
    } else if (cell.inMemory()) {
      int index = run.indexIn(0, cell);
      return new Source.Copy(
          run.slot(index < half ? Register.RBX : Register.RCX).plus(index % half));
    }
    int index = cell.byteInRegister();
    return index < half
        ? run.copy(0, index + (cell.slot() == Register.RAX ? 0 : half))
        : Source.ZERO_EXTENSION;
  }

  private static boolean swapped(Execution run) {
    return (run.after().slots()[Register.RFLAGS] >> ZERO & 1) != 0;
  }
}
