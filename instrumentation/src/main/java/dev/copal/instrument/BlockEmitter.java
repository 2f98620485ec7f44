package dev.copal.instrument;

import static dev.copal.trace.model.Register.R11;
import static dev.copal.trace.model.Register.RAX;
import static dev.copal.trace.model.Register.RCX;
import static dev.copal.trace.model.Register.RSP;

import com.github.icedland.iced.x86.FlowControl;
import dev.copal.trace.model.Block;
import dev.copal.trace.replay.jit.Operand;
import dev.copal.x86.Disassembler;
import dev.copal.x86.ir.Address;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import dev.copal.x86.ir.Value;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Emits one translation. The usual one is:
 *
 * <pre>
 * checked entry:  leave if the log is full
 * entry:          (for code that can change: leave if it has)
 *                 borrow a register, load the log pointer, log the block's id
 *                 each instruction, with its captures
 *                 store the log pointer, give the registers back
 *                 jump to the next block, or look it up
 * </pre>
 *
 * For a {@link Style} that logs no effects, see {@link LightEmitter}. None of our own code changes
 * the flags or writes below the guest's stack pointer.
 */
final class BlockEmitter {
  static final int LOG_POINTER_TESTED_BYTE = 3;
  private static final int XSAVE_HEADER_AT = 512;

  final Assembler code;
  final FaultMap faults = new FaultMap();
  private final Translation.Placement placement;
  private final List<Translation.Link> links = new ArrayList<>(2);
  private final int checkedEntry;
  private final int entry;
  private final boolean singleStep;
  private final Style style;
  final Counter counter;

  /** {@code instructions} is how many the block has. */
  BlockEmitter(
      Assembler code,
      Translation.Placement placement,
      Style style,
      int instructions,
      boolean singleStep) {
    this.singleStep = singleStep;
    this.code = code;
    this.placement = placement;
    this.style = style;
    counter = new Counter(code, faults, style);
    faults.mark(0, 0, 0);
    Operand spilledCount = Operand.slot(Layout.spill(RCX));
    code.start(placement.address());
    if (style != Style.LIGHT) {
      code.load(RCX, spilledCount);
      code.jump(placement.stub());
    }
    checkedEntry = code.offset();
    if (style.logsEffects) {
      code.store(spilledCount, RCX);
      testLog(code);
      code.jumpBackIfCountIsZero(0);
      code.load(RCX, spilledCount);
    }
    entry = code.offset();
    if (style.reruns) {
      code.store(spilledCount, RCX);
      Counter.test(code, style, instructions - 1);
      code.jumpBackIfCountIsZero(0);
      code.load(RCX, spilledCount);
    }
  }

  /** Makes rcx zero if the log is full. */
  static void testLog(Assembler code) {
    code.load(RCX, Operand.slot(Layout.LOG_POINTER + LOG_POINTER_TESTED_BYTE), Byte.BYTES);
  }

  Translation finish(Block block, @Nullable Lifted assisted) {
    return new Translation(block, code.toArray(), checkedEntry, entry, links, faults, assisted);
  }

  /** Compares the guest's code with what was translated, without reading a byte beside it. */
  void checkUnchanged(long pc, byte[] expected) {
    code.store(Operand.slot(Layout.spill(RAX)), RAX);
    code.store(Operand.slot(Layout.spill(RCX)), RCX);
    faults.mark(code.offset(), 0, 1 << RAX | 1 << RCX);
    List<Integer> mismatches = new ArrayList<>();
    for (int at = 0, piece; at < expected.length; at += piece) {
      // Aligned, since the guest may have alignment checking on.
      piece =
          (int)
              Math.min(
                  Integer.highestOneBit(expected.length - at),
                  Long.lowestOneBit((pc + at) | Long.BYTES));
      long value = 0;
      for (int i = piece - 1; i >= 0; i--) {
        value = value << Byte.SIZE | Byte.toUnsignedLong(expected[at + i]);
      }
      code.move(RAX, pc + at);
      code.load(RAX, Operand.at(RAX, 0), piece);
      code.move(RCX, -value);
      code.loadAddress(RCX, Operand.indexed(RCX, RAX, 0, 0));
      code.skipJumpIfCountIsZero();
      mismatches.add(code.jumpLater());
    }
    int unchanged = code.jumpLater();
    mismatches.forEach(code::land);
    restoreAccumulatorAndCount();
    leave(CacheExit.STALE);
    code.land(unchanged);
    restoreAccumulatorAndCount();
    faults.mark(code.offset(), 0, 0);
  }

  void body(Block block, List<Lifted> instructions, LoggingPass.Plan plan, int taken) {
    EmitContext context = open(block, instructions, taken);
    Lifted last = instructions.getLast();
    for (int i = 0; i < instructions.size(); i++) {
      Lifted instruction = instructions.get(i);
      context.startInstruction(i);
      if (instruction.control() instanceof Control.Next) {
        new InstructionEmitter(context, instruction, plan.captures().get(i)).emit(false);
      } else {
        beforeTransfer(context, instruction, plan.captures().get(i));
      }
    }
    close(context, block);
    transfer(last);
    context.emitColdCode();
  }

  /** The body of a block whose one instruction has inputs. */
  void input(Block block, Lifted lifted, Inputs.Entry entry, LoggingPass.Plan plan, int taken) {
    InputEmitter.leaveUnlessReady(this, style);
    EmitContext context = open(block, List.of(lifted), taken);
    InputEmitter emitter =
        new InputEmitter(
            context, entry, new InstructionEmitter(context, lifted, plan.captures().getFirst()));
    if (style.reruns) {
      emitter.feed();
    } else {
      emitter.keep();
    }
    close(context, block);
    jumpTo(lifted.nextPc());
  }

  void leave(int reason) {
    Routines.leave(code, reason, placement.number());
  }

  EmitContext open(Block block, List<Lifted> instructions, int taken) {
    int usedRegisters = 0;
    for (Lifted instruction : instructions) {
      usedRegisters |= instruction.generalRegisters();
    }
    counter.lendIfUsed(usedRegisters);
    EmitContext context = new EmitContext(code, faults, taken);
    if (style.logsEffects) {
      context.openRecord(block.id());
    }
    return context;
  }

  private void close(EmitContext context, Block block) {
    if (style.logsEffects) {
      context.closeRecord(block.logWords());
    }
    counter.add(context, block.instructionCount());
  }

  /** For the start of a light translation. */
  void leaveIfTurnIsOver() {
    Operand spilledCount = Operand.slot(Layout.spill(RCX));
    code.store(spilledCount, RCX);
    Counter.test(code, style, 0);
    leaveIfCountIsZero(CacheExit.CONTINUE);
  }

  /** Gives rcx back either way. */
  void leaveIfCountIsZero(int reason) {
    Operand spilledCount = Operand.slot(Layout.spill(RCX));
    code.bytes(0xe3, 2, 0xeb, 0); // jrcxz over a short jump
    int after = code.offset();
    code.load(RCX, spilledCount);
    leave(reason);
    code.landShort(after);
    code.load(RCX, spilledCount);
  }

  /** Goes to {@link Layout#BRANCH_TARGET}, with rcx spilled already. */
  void lookUpSpilled() {
    if (singleStep) {
      code.jump(Routines.NOT_FOUND);
    } else {
      Routines.lookUp(code);
    }
  }

  /** Runs an instruction that the CPU has to see, logs nothing, and leaves. */
  void assisted(Lifted instruction, int taken) {
    switch (instruction.control()) {
      case Control.StateTransfer transfer -> {
        counter.lendIfUsed(instruction.generalRegisters());
        EmitContext context = new EmitContext(code, faults, taken);
        if (transfer.saves() && !transfer.compacted()) {
          noteHeader(context, transfer.area());
        }
        new InstructionEmitter(context, instruction, List.of()).emit(false);
        context.release();
        counter.takeBack();
      }
      case Control.Syscall syscall when !syscall.i386() && !singleStep && !style.reruns -> {
        counter.lendIfUsed(1 << R11);
        QuickCalls.emitCall(code, placement.number(), instruction.nextPc());
        counter.takeBack();
        jumpTo(instruction.nextPc());
        return;
      }
      case Control.Trap _ -> code.copy(instruction.code());
      // AMX may well fault, on a CPU or in a process that lacks it, and that can be recorded.
      case Control.Unsupported _ when instruction.decoded().getFlowControl() == FlowControl.NEXT ->
          code.copy(instruction.code());
      case Control.Undecodable _
          when instruction.code().length == Disassembler.LONGEST_INSTRUCTION ->
          code.bytes(0xf4); // hlt: too long an instruction is a protection fault too
      case Control.Undecodable _ -> code.bytes(0x0f, 0x0b); // ud2
      default -> {}
    }
    faults.mark(code.offset(), 1, 0);
    leave(CacheExit.ASSIST);
  }

  void jumpTo(long pc) {
    links.add(new Translation.Link(code.jumpLater(), pc));
  }

  private void noteHeader(EmitContext context, Address area) {
    int value = context.value();
    int loading = context.mark();
    code.load(value, context.operand(area.plus(XSAVE_HEADER_AT), value));
    code.store(Operand.slot(Layout.FORMER_HEADER), value);
    faults.retry(loading, code.offset());
    context.mark();
  }

  /** The part of a branch that touches memory or registers, and so may fault. */
  private void beforeTransfer(EmitContext context, Lifted branch, List<Capture> captures) {
    switch (branch.control()) {
      case Control.Call _ -> pushReturnAddress(context, branch);
      case Control.IndirectJump(Value target) -> noteTarget(context, target, captures);
      case Control.IndirectCall(Value target) -> {
        noteTarget(context, target, captures);
        pushReturnAddress(context, branch);
      }
      case Control.Return(Value target, int poppedBytes) -> {
        noteTarget(context, target, captures);
        code.loadAddress(RSP, Operand.at(RSP, poppedBytes));
      }
      case Control.Jump _ when !branch.statements().isEmpty() -> code.move(RAX, 0); // xbegin
      default -> {}
    }
  }

  private void noteTarget(EmitContext context, Value target, List<Capture> captures) {
    int register;
    if (target instanceof Value.Lane lane) {
      register = lane.register().number();
    } else {
      InstructionEmitter.load(context, (Capture.MemoryBefore) captures.getFirst());
      register = context.value();
    }
    code.store(Operand.slot(Layout.BRANCH_TARGET), register);
  }

  private void pushReturnAddress(EmitContext context, Lifted call) {
    code.move(context.value(), call.nextPc());
    code.push(context.value());
  }

  void transfer(Lifted last) {
    switch (last.control()) {
      case Control.Jump(long target) -> jumpTo(target);
      case Control.Call(long target) -> jumpTo(target);
      case Control.Branch(int condition, long target) -> {
        links.add(new Translation.Link(code.jumpLaterIf(condition), target));
        jumpTo(last.nextPc());
      }
      case Control.CountBranch(long target) -> {
        byte[] overNextJump = last.code().clone();
        overNextJump[overNextJump.length - 1] = Assembler.JUMP_BYTES;
        code.copy(overNextJump);
        jumpTo(last.nextPc());
        jumpTo(target);
      }
      case Control.IndirectJump _, Control.IndirectCall _, Control.Return _ -> {
        code.store(Operand.slot(Layout.spill(RCX)), RCX);
        lookUpSpilled();
      }
      default -> jumpTo(last.nextPc());
    }
  }

  private void restoreAccumulatorAndCount() {
    code.load(RAX, Operand.slot(Layout.spill(RAX)));
    code.load(RCX, Operand.slot(Layout.spill(RCX)));
  }
}
