package dev.copal.x86;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import dev.copal.x86.ir.Address;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Reg;
import dev.copal.x86.ir.Value;

/** Lifts the instructions that do not simply run and go on to the next. */
final class ControlLifter {
  private static final int LEGACY_SYSCALL_VECTOR = 0x80;

  private ControlLifter() {}

  /**
   * How control leaves the instruction. For an ordinary one this adds no statement, and returns
   * {@link Control#NEXT}.
   */
  static Control lift(IrBuilder out) {
    Instruction instruction = out.instruction;
    if (instruction.isStringInstruction()) {
      return instruction.getRepPrefix() || instruction.getRepnePrefix()
          ? RepeatLifter.lastPart(out)
          : Control.NEXT;
    }
    if (instruction.isPrivileged() && !isInputOutput(instruction)) {
      return new Control.Trap();
    }
    return instruction.getFlowControl() == FlowControl.NEXT ? special(out) : transfer(out);
  }

  private static boolean isInputOutput(Instruction instruction) {
    return instruction.getMnemonic() == Mnemonic.IN || instruction.getMnemonic() == Mnemonic.OUT;
  }

  private static Control special(IrBuilder out) {
    return switch (out.instruction.getMnemonic()) {
      case Mnemonic.XSAVE, Mnemonic.XSAVE64, Mnemonic.XSAVEOPT, Mnemonic.XSAVEOPT64 ->
          new Control.StateTransfer(true, false, out.memory());
      case Mnemonic.XSAVEC, Mnemonic.XSAVEC64 ->
          new Control.StateTransfer(true, true, out.memory());
      case Mnemonic.XRSTOR, Mnemonic.XRSTOR64 ->
          new Control.StateTransfer(false, false, out.memory());
      case Mnemonic.TILELOADD, Mnemonic.TILELOADDT1, Mnemonic.TILESTORED ->
          new Control.Unsupported();
      default -> Control.NEXT;
    };
  }

  private static Control transfer(IrBuilder out) {
    Instruction instruction = out.instruction;
    long target = instruction.getNearBranchTarget();
    if (instruction.isJccShortOrNear()) {
      return new Control.Branch(instruction.getConditionCode() - 1, target);
    }
    if (instruction.isLoop() || instruction.isLoopcc() || instruction.isJcxShort()) {
      countDown(out);
      return new Control.CountBranch(target);
    }
    Value returnAddress = new Value.Constant(instruction.getNextIP());
    return switch (instruction.getCode()) {
      case Code.JMP_REL8_64, Code.JMP_REL32_64 -> new Control.Jump(target);
      case Code.JMP_RM64 -> new Control.IndirectJump(out.read(0));
      case Code.CALL_REL32_64 -> {
        IntegerLifter.push(out, returnAddress);
        yield new Control.Call(target);
      }
      case Code.CALL_RM64 -> {
        Value callee = out.read(0);
        IntegerLifter.push(out, returnAddress);
        yield new Control.IndirectCall(callee);
      }
      case Code.RETNQ -> leave(out, 0);
      case Code.RETNQ_IMM16 -> leave(out, Short.toUnsignedInt(instruction.getImmediate16()));
      case Code.SYSCALL -> {
        out.put(Reg.RCX, returnAddress);
        out.put(Reg.R11, new Value.Result(Reg.R11, 0));
        yield new Control.Syscall(false);
      }
      case Code.INT_IMM8 ->
          Byte.toUnsignedInt(instruction.getImmediate8()) == LEGACY_SYSCALL_VECTOR
              ? new Control.Syscall(true)
              : new Control.Trap();
      case Code.INT3, Code.INT1 -> new Control.Trap();
      case Code.XBEGIN_REL16, Code.XBEGIN_REL32 -> {
        // A transaction may always abort, and one that logs would.
        out.put(Reg.RAX, Value.Constant.ZERO);
        yield new Control.Jump(target);
      }
      default ->
          switch (instruction.getFlowControl()) {
            case FlowControl.EXCEPTION -> new Control.Trap();
            case FlowControl.XBEGIN_XABORT_XEND -> Control.NEXT;
            default -> new Control.Unsupported();
          };
    };
  }

  private static void countDown(IrBuilder out) {
    switch (out.instruction.getCode()) {
      case Code.LOOP_REL8_64_RCX, Code.LOOPE_REL8_64_RCX, Code.LOOPNE_REL8_64_RCX ->
          out.put(Reg.RCX, Reg.RCX.value().apply(Value.Operator.ADD, -1));
      case Code.LOOP_REL8_64_ECX, Code.LOOPE_REL8_64_ECX, Code.LOOPNE_REL8_64_ECX ->
          out.put(Reg.RCX, Reg.RCX.value().apply(Value.Operator.ADD, -1).truncate(Integer.SIZE));
      default -> {}
    }
  }

  private static Control leave(IrBuilder out, int arguments) {
    Value target = out.load(Address.at(Reg.RSP, 0), Long.BYTES, null).getFirst();
    int popped = Long.BYTES + arguments;
    out.put(Reg.RSP, Reg.RSP.value().apply(Value.Operator.ADD, popped));
    return new Control.Return(target, popped);
  }
}
