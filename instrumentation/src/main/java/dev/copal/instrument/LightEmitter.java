package dev.copal.instrument;

import static dev.copal.trace.model.Register.RAX;
import static dev.copal.trace.model.Register.RCX;
import static dev.copal.trace.model.Register.RSP;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import dev.copal.trace.model.Block;
import dev.copal.trace.replay.jit.Operand;
import dev.copal.x86.ir.Address;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import dev.copal.x86.ir.Reg;
import dev.copal.x86.ir.Statement;
import dev.copal.x86.ir.Value;
import java.util.List;

/**
 * Emits the body of a block that logs no effects: the guest's own instructions, and one more that
 * counts them.
 *
 * <p>A light recording must also notice when a thread's turn is over. Any cycle has an indirect
 * branch, whose landing tests the count, or a backward jump, or else calls whose return addresses
 * are thrown away. So only blocks that jump backwards or raise the stack pointer test it
 * themselves.
 */
final class LightEmitter {
  private static final int NOT_NEGATIVE = 9;
  private static final int NOWHERE = -1;

  private final BlockEmitter block;
  private final Assembler code;
  private final Style style;
  private final List<Lifted> instructions;

  LightEmitter(BlockEmitter block, Style style, List<Lifted> instructions) {
    this.block = block;
    this.code = block.code;
    this.style = style;
    this.instructions = instructions;
  }

  void emit(Block defined, int taken) {
    Lifted last = instructions.getLast();
    boolean tests = style == Style.LIGHT && canCloseCycle();
    int testAt = tests ? lastFlagSetter() : NOWHERE;
    if (tests && testAt == NOWHERE) {
      block.leaveIfTurnIsOver();
    }
    EmitContext context = block.open(defined, instructions, taken);
    for (int i = 0; i < instructions.size(); i++) {
      context.startInstruction(i);
      if (i == testAt) {
        testCount(context, i);
      }
      if (instructions.get(i).control() instanceof Control.Next) {
        instruction(context, instructions.get(i));
      }
    }
    switch (last.control()) {
      case Control.IndirectJump(Value target) -> indirect(context, defined, target);
      case Control.IndirectCall(Value target) -> indirect(context, defined, target);
      case Control.Return(Value target, int _) -> indirect(context, defined, target);
      default -> {
        if (last.control() instanceof Control.Call) {
          pushReturnAddress(context);
        } else if (last.control() instanceof Control.Jump && !last.statements().isEmpty()) {
          code.move(RAX, 0); // xbegin
        }
        block.counter.add(context, instructions.size());
        block.transfer(last);
      }
    }
    context.emitColdCode();
  }

  private boolean canCloseCycle() {
    Lifted last = instructions.getLast();
    return switch (last.control()) {
      case Control.IndirectJump _, Control.IndirectCall _, Control.Return _ -> false;
      case Control.Jump(long target) when target <= last.pc() -> true;
      case Control.Branch(int _, long target) when target <= last.pc() -> true;
      case Control.CountBranch(long target) when target <= last.pc() -> true;
      default -> instructions.stream().anyMatch(LightEmitter::mayRaiseStack);
    };
  }

  private static boolean mayRaiseStack(Lifted lifted) {
    Instruction instruction = lifted.decoded();
    boolean lowers =
        instruction.getStackPointerIncrement() < 0
            || (instruction.getMnemonic() == Mnemonic.SUB
                && instruction.getOp1Kind() != OpKind.REGISTER
                && instruction.getOp1Kind() != OpKind.MEMORY
                && instruction.getImmediate(1) >= 0);
    return !lowers
        && lifted.statements().stream()
            .anyMatch(each -> each instanceof Statement.Put put && put.register().equals(Reg.RSP));
  }

  /**
   * Just before such an instruction the flags are free, since it cannot fault and sets them all.
   */
  private int lastFlagSetter() {
    for (int i = instructions.size() - 1; i >= 0; i--) {
      Instruction instruction = instructions.get(i).decoded();
      boolean setsAll =
          switch (instruction.getMnemonic()) {
            case Mnemonic.CMP,
                Mnemonic.TEST,
                Mnemonic.ADD,
                Mnemonic.SUB,
                Mnemonic.AND,
                Mnemonic.OR,
                Mnemonic.XOR ->
                true;
            default -> false;
          };
      if (setsAll && !instruction.hasOpKind(OpKind.MEMORY)) {
        return i;
      }
    }
    return NOWHERE;
  }

  /** If the turn is over, the thread leaves after a copy of the instruction that sets the flags. */
  private void testCount(EmitContext context, int index) {
    Lifted setter = instructions.get(index);
    Counter counter = block.counter.fork();
    counter.testSign();
    int over = code.jumpLaterIf(NOT_NEGATIVE);
    EmitContext leaving = context.fork();
    context.later(
        () -> {
          code.land(over);
          code.copy(setter.code());
          counter.add(leaving, index + 1);
          Routines.leaveFor(code, setter.nextPc());
        });
  }

  private void instruction(EmitContext context, Lifted lifted) {
    Instruction instruction = lifted.decoded();
    if (!instruction.isIPRelativeMemoryOperand() || !isPlainLoad(instruction)) {
      new InstructionEmitter(context, lifted, List.of()).emit(false);
      return;
    }
    // The destination can hold the address, and then has to be given back only after a fault.
    int destination = Register.getFullRegister(instruction.getOp0Register()) - Register.RAX;
    context.keepForFault(destination);
    code.move(destination, instruction.ipRelativeMemoryAddress());
    code.load(
        destination, Operand.at(destination, 0), Register.getSize(instruction.getOp0Register()));
    context.forget(destination);
  }

  private static boolean isPlainLoad(Instruction instruction) {
    return (instruction.getCode() == Code.MOV_R64_RM64
            || instruction.getCode() == Code.MOV_R32_RM32)
        && !instruction.hasSegmentPrefix()
        && Register.getFullRegister(instruction.getOp0Register()) != Register.RSP;
  }

  /** The look-up borrows rcx anyway, so that carries a target which is in memory. */
  private void indirect(EmitContext context, Block defined, Value target) {
    Lifted branch = instructions.getLast();
    context.release();
    context.keepForFault(RCX);
    int register = target instanceof Value.Lane lane ? lane.register().number() : RCX;
    if (!(target instanceof Value.Lane)) {
      Address address = ((Statement.Load) branch.statements().getFirst()).address();
      boolean absolute = address.base() == null && address.index() == null;
      code.load(RCX, absolute ? context.operand(address, RCX) : EmitContext.plain(address));
    }
    code.store(Operand.slot(Layout.BRANCH_TARGET), register);
    if (branch.control() instanceof Control.IndirectCall) {
      pushReturnAddress(context);
    } else if (branch.control() instanceof Control.Return(Value _, int poppedBytes)) {
      code.loadAddress(RSP, Operand.at(RSP, poppedBytes));
    }
    context.forget(RCX);
    if (style == Style.LIGHT) {
      code.storeConstant(Operand.slot(Layout.LAST_BRANCH), defined.id());
    }
    block.counter.add(context, instructions.size());
    block.lookUpSpilled();
  }

  /** From a constant after the block, which needs no register. */
  private void pushReturnAddress(EmitContext context) {
    long address = instructions.getLast().nextPc();
    if (address == (int) address) {
      code.put(0x68);
      code.put32((int) address);
      return;
    }
    code.bytes(0xff, 0x35, 0, 0, 0, 0); // push [rip + displacement]
    int displacementAt = code.offset() - Integer.BYTES;
    context.later(
        () -> {
          // Aligned, since the guest may have alignment checking on.
          code.padTo(Math.ceilDiv(code.address(), Long.BYTES) * Long.BYTES);
          code.land(displacementAt);
          code.put32((int) address);
          code.put32((int) (address >> Integer.SIZE));
        });
  }
}
