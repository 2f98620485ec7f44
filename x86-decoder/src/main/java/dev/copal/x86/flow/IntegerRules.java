package dev.copal.x86.flow;

import static dev.copal.x86.flow.ByteSource.Produced.ZERO_EXTENSION;

import com.github.icedland.iced.x86.ConditionCode;
import com.github.icedland.iced.x86.Mnemonic;
import dev.copal.x86.OperandInfo;
import dev.copal.x86.flow.ByteSource.Copy;
import dev.copal.x86.flow.ByteSource.SignExtension;
import dev.copal.x86.flow.ByteSource.Untouched;
import dev.copal.x86.ir.Reg;
import org.jspecify.annotations.Nullable;

/**
 * Byte rules for the integer moves that the IR leaves to the CPU. Apart from the byte swaps, these
 * are rare forms, such as a 16-bit {@code push} or a {@code pop} to memory.
 */
final class IntegerRules {
  private IntegerRules() {}

  /** Null if the byte is computed, or the instruction is not one of these. */
  static @Nullable ByteSource sourceOf(Execution execution, Location location) {
    return switch (execution.mnemonic()) {
      case Mnemonic.PUSH -> location.inMemory() ? pushed(execution, location) : null;
      case Mnemonic.POP -> popped(execution, location);
      // Only the 16-bit form is left to the CPU.
      case Mnemonic.LEAVE ->
          location.isIn(Reg.RBP) && location.index() < Short.BYTES
              ? load(execution.before.value(Reg.RBP) + location.index())
              : null;
      case Mnemonic.CBW ->
          switch (location.index()) {
            case 0 -> new Copy(location);
            case 1 -> new SignExtension(location.plus(-1));
            default -> null;
          };
      case Mnemonic.XLATB -> location.index() == 0 ? load(execution.address(0, 0)) : null;
      case Mnemonic.CMPXCHG -> compareExchange(execution, location);
      case Mnemonic.CMPXCHG8B, Mnemonic.CMPXCHG16B -> compareExchangePair(execution, location);
      default -> execution.isUpperHalf(0, location) ? ZERO_EXTENSION : moved(execution, location);
    };
  }

  private static @Nullable ByteSource moved(Execution execution, Location location) {
    return switch (execution.mnemonic()) {
      case Mnemonic.MOVDIRI -> execution.copy(1, execution.indexIn(0, location));
      case Mnemonic.MOVBE -> reversed(execution, 1, location);
      // The manual leaves the result of a 16-bit bswap undefined.
      case Mnemonic.BSWAP ->
          execution.size(0) == Short.BYTES ? null : reversed(execution, 0, location);
      default -> null;
    };
  }

  private static @Nullable ByteSource reversed(
      Execution execution, int operand, Location location) {
    int index = execution.indexIn(0, location);
    return index < 0 ? null : execution.copy(operand, execution.size(0) - 1 - index);
  }

  private static ByteSource pushed(Execution execution, Location location) {
    long top = execution.before.value(Reg.RSP) + execution.instruction.getStackPointerIncrement();
    return execution.copy(0, (int) (location.offset() - top));
  }

  private static @Nullable ByteSource popped(Execution execution, Location location) {
    int index = execution.indexIn(0, location);
    if (location.inMemory()
        && Reg.RSP.equals(OperandInfo.fullRegister(execution.instruction.getMemoryBase()))) {
      // An address that is based on rsp is worked out after the pop has moved rsp.
      index = execution.indexIn(0, location.plus(-execution.size(0)));
    }
    return index < 0 ? null : load(execution.before.value(Reg.RSP) + index);
  }

  /** The form with a register as its destination. The IR spells out the one with memory. */
  private static ByteSource compareExchange(Execution execution, Location location) {
    int size = execution.size(0);
    if (exchanged(execution)) {
      int index = execution.indexIn(0, location);
      if (index >= 0) {
        return execution.copy(1, index);
      }
      return execution.isUpperHalf(0, location) ? ZERO_EXTENSION : new Untouched(location);
    } else if (!location.isIn(Reg.RAX)) {
      return new Untouched(location);
    } else if (location.index() < size) {
      return execution.copy(0, location.index());
    }
    return size == Integer.BYTES ? ZERO_EXTENSION : new Untouched(location);
  }

  /** On success, memory gets {@code rcx:rbx}. On failure, {@code rdx:rax} get the memory. */
  private static ByteSource compareExchangePair(Execution execution, Location location) {
    int half = execution.size(0) / 2;
    if (exchanged(execution) != location.inMemory()) {
      return new Untouched(location);
    } else if (location.inMemory()) {
      int index = execution.indexIn(0, location);
      return new Copy(new Location(index < half ? Reg.RBX : Reg.RCX, index % half));
    }
    int index = location.index();
    return index < half
        ? execution.copy(0, index + (location.isIn(Reg.RAX) ? 0 : half))
        : ZERO_EXTENSION;
  }

  private static boolean exchanged(Execution execution) {
    return IrEvaluator.holds(ConditionCode.E - ConditionCode.O, execution.after.value(Reg.FLAGS));
  }

  private static ByteSource load(long address) {
    return new Copy(Location.memory(address));
  }
}
