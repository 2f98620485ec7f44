package dev.copal.x86;

import static dev.copal.x86.ir.Value.Operator.ADD;
import static dev.copal.x86.ir.Value.Operator.AND;
import static dev.copal.x86.ir.Value.Operator.MULTIPLY;
import static dev.copal.x86.ir.Value.Operator.MULTIPLY_HIGH;
import static dev.copal.x86.ir.Value.Operator.MULTIPLY_HIGH_SIGNED;
import static dev.copal.x86.ir.Value.Operator.OR;
import static dev.copal.x86.ir.Value.Operator.SHIFT_LEFT;
import static dev.copal.x86.ir.Value.Operator.SHIFT_RIGHT;
import static dev.copal.x86.ir.Value.Operator.SHIFT_RIGHT_SIGNED;
import static dev.copal.x86.ir.Value.Operator.SUBTRACT;
import static dev.copal.x86.ir.Value.Operator.XOR;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.ConditionCode;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.Register;
import dev.copal.x86.ir.Address;
import dev.copal.x86.ir.Reg;
import dev.copal.x86.ir.Statement;
import dev.copal.x86.ir.Statement.FlagRule;
import dev.copal.x86.ir.Value;

/**
 * Spells out the common integer instructions, so that their results need not be logged. Flags that
 * the manual leaves undefined come from the CPU, except that AF is clear after a logical operation,
 * as it is on every x86-64 CPU.
 */
final class IntegerLifter {
  private static final int BELOW = 2;
  private static final Value ONE = new Value.Constant(1);

  private final IrBuilder out;
  private final Instruction instruction;

  private IntegerLifter(IrBuilder out) {
    this.out = out;
    this.instruction = out.instruction;
  }

  /** Returns false, having added nothing, if the instruction is not one of these. */
  static boolean lift(IrBuilder out) {
    for (int i = 0; i < out.instruction.getOpCount(); i++) {
      if (out.isRegister(i) && !Register.isGPR(out.instruction.getOpRegister(i))) {
        return false;
      }
    }
    IntegerLifter lifter = new IntegerLifter(out);
    // A locked update that leaves the old value in no register could race with a load of ours.
    return lifter.exchanges()
        || (!out.instruction.getLockPrefix()
            && (lifter.moves() || lifter.arithmetic() || lifter.shifts() || lifter.conditionals()));
  }

  private boolean moves() {
    switch (instruction.getMnemonic()) {
      case Mnemonic.MOV, Mnemonic.MOVNTI -> out.write(0, out.readInto(1, 0));
      case Mnemonic.MOVZX -> {
        Value source = out.readInto(1, 0);
        out.write(0, out.isMemory(1) ? source : source.truncate(out.bits(1)));
      }
      case Mnemonic.MOVSX, Mnemonic.MOVSXD ->
          out.write(0, out.readInto(1, 0).signExtend(out.bits(1)));
      case Mnemonic.LEA -> out.write(0, new Value.Offset(out.memory()));
      case Mnemonic.CDQE -> out.put(Reg.RAX, Reg.RAX.value().signExtend(32));
      case Mnemonic.CWDE -> out.put(Reg.RAX, Reg.RAX.value().signExtend(16).truncate(32));
      case Mnemonic.CQO -> out.put(Reg.RDX, Reg.RAX.value().apply(SHIFT_RIGHT_SIGNED, 63));
      case Mnemonic.CDQ -> out.put(Reg.RDX, Reg.RAX.value().signExtend(32).apply(SHIFT_RIGHT, 32));
      case Mnemonic.PUSH, Mnemonic.POP, Mnemonic.LEAVE -> {
        return stack();
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  private boolean stack() {
    int increment = instruction.getStackPointerIncrement();
    if (increment == -Long.BYTES) {
      push(out, out.read(0));
    } else if (increment == Long.BYTES && out.isRegister(0) && !out.register(0).equals(Reg.RSP)) {
      Reg target = out.register(0);
      out.put(target, out.load(Address.at(Reg.RSP, 0), Long.BYTES, target).getFirst());
      out.put(Reg.RSP, Reg.RSP.value().apply(ADD, Long.BYTES));
    } else if (instruction.getCode() == Code.LEAVEQ) {
      Value saved = out.load(Address.at(Reg.RBP, 0), Long.BYTES, Reg.RBP).getFirst();
      out.put(Reg.RSP, Reg.RBP.value().apply(ADD, Long.BYTES));
      out.put(Reg.RBP, saved);
    } else {
      return false;
    }
    return true;
  }

  static void push(IrBuilder out, Value value) {
    out.store(Address.at(Reg.RSP, -Long.BYTES), Long.BYTES, value);
    out.put(Reg.RSP, Reg.RSP.value().apply(ADD, -Long.BYTES));
  }

  private boolean arithmetic() {
    switch (instruction.getMnemonic()) {
      case Mnemonic.ADD -> update(ADD, FlagRule.SUM, out.read(0), out.read(1));
      case Mnemonic.SUB -> update(SUBTRACT, FlagRule.DIFFERENCE, out.read(0), out.read(1));
      case Mnemonic.INC -> update(ADD, FlagRule.INCREMENT, out.read(0), ONE);
      case Mnemonic.DEC -> update(SUBTRACT, FlagRule.DECREMENT, out.read(0), ONE);
      case Mnemonic.NEG -> update(SUBTRACT, FlagRule.DIFFERENCE, Value.Constant.ZERO, out.read(0));
      case Mnemonic.CMP -> flags(FlagRule.DIFFERENCE, out.read(0), out.read(1));
      case Mnemonic.TEST ->
          flags(FlagRule.RESULT, out.read(0).apply(AND, out.read(1)), Value.Constant.ZERO);
      case Mnemonic.AND -> logical(out.read(0).apply(AND, out.read(1)));
      case Mnemonic.OR -> logical(out.read(0).apply(OR, out.read(1)));
      case Mnemonic.XOR -> {
        Value left = out.read(0);
        Value right = out.read(1);
        logical(left.equals(right) ? Value.Constant.ZERO : left.apply(XOR, right));
      }
      case Mnemonic.NOT -> out.write(0, out.read(0).apply(XOR, -1));
      case Mnemonic.ANDN -> withCpuFlags(out.read(1).apply(XOR, -1).apply(AND, out.read(2)));
      case Mnemonic.ADC -> withCarry(ADD);
      case Mnemonic.SBB -> withCarry(SUBTRACT);
      case Mnemonic.IMUL, Mnemonic.MUL -> {
        return multiply();
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  private void update(Value.Operator operator, FlagRule rule, Value left, Value right) {
    flags(rule, left, right);
    out.write(0, left.apply(operator, right));
  }

  private void logical(Value result) {
    flags(FlagRule.RESULT, result, Value.Constant.ZERO);
    out.write(0, result);
  }

  private void withCarry(Value.Operator operator) {
    withCpuFlags(
        out.read(0).apply(operator, out.read(1)).apply(operator, new Value.Condition(BELOW)));
  }

  private void withCpuFlags(Value result) {
    out.write(0, result);
    out.modifiedFlagsFromCpu();
  }

  private void flags(FlagRule rule, Value left, Value right) {
    out.add(new Statement.SetFlags(rule, left, right, out.bits(0)));
  }

  private boolean multiply() {
    int operands = instruction.getOpCount();
    if (operands > 1) {
      withCpuFlags(out.read(operands - 2).apply(MULTIPLY, out.read(operands - 1)));
      return true;
    }
    if (out.bits(0) != Long.SIZE) {
      return false;
    }
    boolean signed = instruction.getMnemonic() == Mnemonic.IMUL;
    Value factor = out.read(0);
    Value high =
        out.let(Reg.RAX.value().apply(signed ? MULTIPLY_HIGH_SIGNED : MULTIPLY_HIGH, factor));
    out.put(Reg.RAX, Reg.RAX.value().apply(MULTIPLY, factor));
    out.put(Reg.RDX, high);
    out.modifiedFlagsFromCpu();
    return true;
  }

  private boolean shifts() {
    switch (instruction.getMnemonic()) {
      case Mnemonic.SHL, Mnemonic.SAL -> shift(SHIFT_LEFT);
      case Mnemonic.SHR -> shift(SHIFT_RIGHT);
      case Mnemonic.SAR -> shift(SHIFT_RIGHT_SIGNED);
      case Mnemonic.SHLX -> out.write(0, widened(SHIFT_LEFT, 1).apply(SHIFT_LEFT, count(2)));
      case Mnemonic.SHRX -> out.write(0, widened(SHIFT_RIGHT, 1).apply(SHIFT_RIGHT, count(2)));
      case Mnemonic.SARX ->
          out.write(0, widened(SHIFT_RIGHT_SIGNED, 1).apply(SHIFT_RIGHT_SIGNED, count(2)));
      case Mnemonic.ROL -> withCpuFlags(new Value.RotateLeft(out.read(0), count(1), out.bits(0)));
      case Mnemonic.ROR -> withCpuFlags(rotateRight(out.read(0), count(1)));
      case Mnemonic.RORX -> out.write(0, rotateRight(out.read(1), count(2)));
      default -> {
        return false;
      }
    }
    return true;
  }

  private Value rotateRight(Value value, Value count) {
    Value left =
        count instanceof Value.Constant(long right)
            ? new Value.Constant(-right)
            : Value.Constant.ZERO.apply(SUBTRACT, count);
    return new Value.RotateLeft(value, left, out.bits(0));
  }

  private void shift(Value.Operator direction) {
    int bits = out.bits(0);
    Value value = widened(direction, 0);
    Value count = count(1);
    Value result = value.apply(direction, count);
    if (count instanceof Value.Constant(long by) && by > 0 && by < bits) {
      flags(FlagRule.RESULT, result, Value.Constant.ZERO);
      long lastOut = direction == SHIFT_LEFT ? bits - by : by - 1;
      out.add(new Statement.MergeFlags(value.apply(SHIFT_RIGHT, lastOut), IrBuilder.CARRY));
      out.flagsFromCpu(IrBuilder.OVERFLOW | IrBuilder.ADJUST);
      out.write(0, result);
    } else {
      withCpuFlags(result);
    }
  }

  /** An operand with the upper bits that a shift brings in. */
  private Value widened(Value.Operator direction, int operand) {
    Value value = out.read(operand);
    return switch (direction) {
      case SHIFT_RIGHT -> value.truncate(out.bits(operand));
      case SHIFT_RIGHT_SIGNED -> value.signExtend(out.bits(operand));
      default -> value;
    };
  }

  private Value count(int operand) {
    Value count = out.read(operand);
    boolean wide = out.bits(0) == Long.SIZE;
    return wide && !(count instanceof Value.Constant) ? count : count.truncate(wide ? 6 : 5);
  }

  private boolean conditionals() {
    if (instruction.getConditionCode() == ConditionCode.NONE || instruction.getOpCount() > 2) {
      return false;
    }
    Value holds = new Value.Condition(instruction.getConditionCode() - 1);
    if (instruction.getOpCount() == 1) {
      out.write(0, holds);
    } else {
      out.write(0, new Value.Select(holds, out.read(1), out.read(0)));
    }
    return true;
  }

  private boolean exchanges() {
    int mnemonic = instruction.getMnemonic();
    if (mnemonic == Mnemonic.CMPXCHG && out.isMemory(0)) {
      compareExchange();
      return true;
    }
    if (mnemonic != Mnemonic.XCHG && mnemonic != Mnemonic.XADD) {
      return false;
    }
    Value old = out.let(out.readInto(0, 1));
    Value given = out.let(out.read(1));
    if (mnemonic == Mnemonic.XADD) {
      flags(FlagRule.SUM, old, given);
    }
    Value stored = mnemonic == Mnemonic.XADD ? old.apply(ADD, given) : given;
    if (out.isMemory(0)) {
      out.write(0, stored);
      out.write(1, old);
    } else {
      out.write(1, old);
      out.write(0, stored);
    }
    return true;
  }

  /** Either way the old value ends up in the accumulator, and memory is written. */
  private void compareExchange() {
    int bits = out.bits(0);
    Value old = out.load(out.memory(), out.memorySize(), Reg.RAX).getFirst();
    Value accumulator = Reg.RAX.value();
    Value differs = out.let(old.apply(XOR, accumulator).truncate(bits));
    flags(FlagRule.DIFFERENCE, accumulator, old);
    out.write(0, new Value.Select(differs, old, out.read(1)));
    out.put(Reg.RAX, new Value.Select(differs, out.resized(Reg.RAX, old, bits, 0), accumulator));
  }
}
