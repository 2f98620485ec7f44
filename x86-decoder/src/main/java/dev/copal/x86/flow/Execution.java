package dev.copal.x86.flow;

import static dev.copal.x86.flow.ByteSource.Produced.COMPUTED;
import static dev.copal.x86.flow.ByteSource.Produced.CONSTANT;
import static dev.copal.x86.flow.ByteSource.Produced.UNKNOWN;

import com.github.icedland.iced.x86.EncodingKind;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.UsedMemory;
import dev.copal.x86.OperandInfo;
import dev.copal.x86.flow.ByteSource.Copy;
import dev.copal.x86.ir.Reg;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One execution of an instruction, as the byte rules see it: where its operands lie and what they
 * hold. Operands are numbered as in Intel's syntax, so the destination is operand 0.
 */
final class Execution {
  final DecodedInstruction decoded;
  final Instruction instruction;
  final MachineState before;
  final MachineState after;
  private final @Nullable Span[] operands;

  Execution(DecodedInstruction decoded, MachineState before, MachineState after) {
    this.decoded = decoded;
    this.before = before;
    this.after = after;
    instruction = decoded.lifted.decoded();
    operands = new Span[instruction.getOpCount()];
  }

  /**
   * Where one of iced's registers lies, or null for a segment register or one that is not tracked.
   */
  static @Nullable Span spanOf(int register) {
    Reg whole = Register.isSegmentRegister(register) ? null : OperandInfo.fullRegister(register);
    return whole == null
        ? null
        : new Location(whole, OperandInfo.isHighByte(register) ? 1 : 0)
            .span(Register.getSize(register));
  }

  /** One of iced's {@link Mnemonic} constants. */
  int mnemonic() {
    return instruction.getMnemonic();
  }

  /** Whether it has no VEX, EVEX or XOP prefix. */
  boolean isLegacy() {
    return instruction.getEncoding() == EncodingKind.LEGACY;
  }

  int operandCount() {
    return operands.length;
  }

  boolean isRegister(int operand) {
    return operand < operandCount() && instruction.getOpKind(operand) == OpKind.REGISTER;
  }

  boolean isMemory(int operand) {
    return operand < operandCount() && instruction.getOpKind(operand) >= OpKind.MEMORY_SEG_SI;
  }

  boolean isImmediate(int operand) {
    return operand < operandCount() && !isRegister(operand) && !isMemory(operand);
  }

  boolean isMmx(int operand) {
    return isRegister(operand) && Register.isMM(instruction.getOpRegister(operand));
  }

  boolean sameRegister(int one, int other) {
    return isRegister(one)
        && isRegister(other)
        && instruction.getOpRegister(one) == instruction.getOpRegister(other);
  }

  /** Whether an operand is in memory or in a register for which {@link #spanOf} has a span. */
  boolean hasSpan(int operand) {
    return isMemory(operand)
        || (isRegister(operand) && spanOf(instruction.getOpRegister(operand)) != null);
  }

  int size(int operand) {
    return isMemory(operand)
        ? MemorySize.getSize(instruction.getMemorySize())
        : Register.getSize(instruction.getOpRegister(operand));
  }

  /** The size of an access. For a string instruction it is that of one element. */
  int size(UsedMemory used) {
    int size = OperandInfo.size(used);
    return size > 0 ? size : MemorySize.getSize(instruction.getMemorySize());
  }

  Span span(int operand) {
    Span span = operands[operand];
    if (span == null) {
      span =
          isMemory(operand)
              ? Location.memory(address(operand, 0)).span(size(operand))
              : Objects.requireNonNull(spanOf(instruction.getOpRegister(operand)));
      operands[operand] = span;
    }
    return span;
  }

  /** A byte of an operand. The index wraps around, so an element broadcast from memory repeats. */
  Location location(int operand, int index) {
    return span(operand).start().plus(index % size(operand));
  }

  /** The source of a byte that is taken unchanged from an operand. */
  ByteSource copy(int operand, int index) {
    if (isImmediate(operand)) {
      return CONSTANT;
    } else if (isMmx(operand) && X87Rules.top(before) != 0) {
      return UNKNOWN;
    }
    return hasSpan(operand) ? new Copy(location(operand, index)) : COMPUTED;
  }

  /** Which byte of an operand a location is, or -1. */
  int indexIn(int operand, Location location) {
    return hasSpan(operand) && isMemory(operand) == location.inMemory()
        ? span(operand).indexOf(location)
        : -1;
  }

  /** Whether a location is anywhere in the full register of which an operand is a part. */
  boolean isInRegisterOf(int operand, Location location) {
    return isRegister(operand) && hasSpan(operand) && span(operand).sharesStorageWith(location);
  }

  /** Whether a location is in the upper half of a general register that is a 32-bit operand. */
  boolean isUpperHalf(int operand, Location location) {
    return location.isIn(Reg.Bank.GENERAL)
        && location.index() >= Integer.BYTES
        && isInRegisterOf(operand, location)
        && size(operand) == Integer.BYTES;
  }

  /** The 8-bit immediate, unsigned. */
  int immediate() {
    return Byte.toUnsignedInt(instruction.getImmediate8());
  }

  /** A byte of a register or memory operand before the instruction, unsigned. */
  int byteOf(int operand, int index) {
    return Byte.toUnsignedInt(before.byteAt(location(operand, index)));
  }

  /** Whether the element of an operand that contains a byte has its top bit set. */
  boolean isNegative(int operand, int index, int elementSize) {
    return (byte) byteOf(operand, index | (elementSize - 1)) < 0;
  }

  /** The bits that enable the elements of an EVEX instruction; all ones if it has no mask. */
  long mask() {
    return instruction.hasOpMask()
        ? before.value(new Reg(Reg.Bank.MASK, Register.getNumber(instruction.getOpMask())))
        : -1;
  }

  /** The address of a memory operand, or of one element of a gather or scatter. */
  long address(int operand, int element) {
    return Objects.requireNonNull(
        instruction.getVirtualAddress(operand, element, this::addressTerm));
  }

  long address(UsedMemory used) {
    return Objects.requireNonNull(used.getVirtualAddress(0, this::addressTerm));
  }

  /** Gives iced-x86 a register's value, a segment's base, or one element of a vector of indexes. */
  private Long addressTerm(int register, int element, int elementSize) {
    Reg whole = OperandInfo.fullRegister(register);
    if (whole == null) {
      return 0L;
    } else if (whole.bank() == Reg.Bank.VECTOR) {
      int offset = element * elementSize;
      long index = before.lane(whole, offset / Long.BYTES) >>> (offset % Long.BYTES * Byte.SIZE);
      return elementSize == Integer.BYTES ? (int) index : index;
    }
    int size = whole.bank() == Reg.Bank.GENERAL ? Register.getSize(register) : Long.BYTES;
    return before.value(whole) & (-1L >>> (Long.SIZE - size * Byte.SIZE));
  }
}
