package dev.copal.instrument;

import static dev.copal.instrument.Assembler.iced;
import static dev.copal.trace.model.Register.RAX;
import static dev.copal.trace.model.Register.RCX;
import static dev.copal.trace.model.Register.RDI;
import static dev.copal.trace.model.Register.RSI;
import static dev.copal.trace.model.Register.RSP;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.replay.jit.Operand;
import dev.copal.x86.RepeatLifter;
import dev.copal.x86.ir.Lifted;
import java.util.ArrayList;
import java.util.List;

/**
 * Emits a {@code rep} instruction as a loop. Each pass through it, a round, has a record of its
 * own, and does either one element or, for speed, a bulk of several. A bulk round stays within one
 * page of its source and one of its destination, so it faults before it has done anything or not at
 * all.
 */
final class RepeatEmitter {
  /** A round that does {@code size} bytes, or one element if that is 0. */
  record Round(int size, Lifted lifted, Block block, List<Capture> captures) {}

  private static final int DIRECTION_FLAG = 1 << 10;
  private static final int WORD_SHIFT = 3;

  private final BlockEmitter block;
  private final Assembler code;
  private final Lifted repeat;
  private final Instruction instruction;
  private final int taken;
  private final boolean narrow;
  private final List<Integer> jumpsToEnd = new ArrayList<>();

  RepeatEmitter(BlockEmitter block, Lifted repeat, int taken) {
    this.block = block;
    this.code = block.code;
    this.repeat = repeat;
    this.instruction = repeat.decoded();
    this.taken = taken;
    this.narrow = RepeatLifter.isNarrow(instruction);
  }

  /** The bulk rounds come largest first, and the round of one element last. */
  void emit(List<Round> rounds, Block lastPart, List<Capture> lastCaptures) {
    if (narrow && !instruction.isPrivileged()) {
      runWithNoCount();
    }
    endIfCountIsZero();
    for (Round round : rounds) {
      if (round.size() == 0) {
        single(round);
      } else {
        bulk(round);
      }
    }
    jumpsToEnd.forEach(code::land);
    EmitContext context = new EmitContext(code, block.faults, taken);
    context.openRecord(lastPart.id());
    new InstructionEmitter(context, repeat, lastCaptures).after();
    context.closeRecord(lastPart.logWords());
    block.counter.add(context, 1);
    code.storeConstant(Operand.slot(Layout.REPEATING), 0);
    block.jumpTo(repeat.nextPc());
  }

  /**
   * Runs the instruction with a count of zero. With 32-bit addresses, some CPUs clear the upper
   * halves of rcx, rsi or rdi before any element, and this has the same effect as they would.
   */
  private void runWithNoCount() {
    EmitContext context = new EmitContext(code, block.faults, taken);
    Operand count = Operand.slot(Layout.spill(RCX));
    code.store(count, RCX);
    code.move(context.value(), 0);
    code.store(count, context.value(), Integer.BYTES);
    code.loadAddress(context.value(), new Operand(RCX, Operand.NONE, 0, 0, 0, true));
    code.load(RCX, count);
    code.copy(repeat.code());
    code.loadAddress(RCX, Operand.indexed(RCX, context.value(), 0, 0));
    context.release();
  }

  private void single(Round round) {
    EmitContext context = new EmitContext(code, block.faults, taken);
    context.openRecord(round.block().id());
    if (instruction.getRflagsModified() != 0) {
      noteFlags(context);
    }
    new InstructionEmitter(context, round.lifted(), round.captures()).emit(true);
    code.loadAddress(RCX, new Operand(RCX, Operand.NONE, 0, -1, 0, narrow));
    endRound(context, round);
  }

  /** Sets {@link Layout#FLAGS_BEFORE_REPEAT} in the first round, and its spare word in others. */
  private void noteFlags(EmitContext context) {
    code.load(context.value(), Operand.slot(Layout.REPEATING));
    code.loadAddress(context.address(), Operand.slot(Layout.FLAGS_BEFORE_REPEAT));
    context.storeFlags(Operand.indexed(context.address(), context.value(), WORD_SHIFT, 0));
  }

  private void bulk(Round round) {
    int size = round.size();
    int elementSize = MemorySize.getSize(instruction.getMemorySize());
    EmitContext context = new EmitContext(code, block.faults, taken);
    context.openRecord(round.block().id());
    int value = context.value();
    context.address();
    context.saveFlags();
    List<Integer> unfit = testFit(context, size, elementSize);
    context.restoreFlags();
    if (RepeatLifter.copies(instruction)) {
      Capture.MemoryBefore load = (Capture.MemoryBefore) round.captures().getFirst();
      InstructionEmitter.load(context, load);
      context.copy(context.log(load.word()), Operand.at(RDI, 0), size);
      code.loadAddress(RSI, Operand.at(RSI, size));
    } else {
      for (int done = 0; done < size; done += Long.BYTES) {
        code.store(Operand.at(RDI, done), value);
      }
    }
    code.loadAddress(RDI, Operand.at(RDI, size));
    code.loadAddress(RCX, Operand.at(RCX, -size / elementSize));
    EmitContext abandoned = context.fork();
    endRound(context, round);
    unfit.forEach(code::land);
    abandoned.restoreFlags();
    abandoned.release();
  }

  /**
   * Returns the jumps taken if the round cannot run. Leaves stos's pattern in the value register.
   */
  private List<Integer> testFit(EmitContext context, int size, int elementSize) {
    List<Integer> unfit = new ArrayList<>();
    int value = context.value();
    code.encode(Instruction.create(Code.TEST_RM64_IMM32, iced(Operand.at(RSP, 0)), DIRECTION_FLAG));
    unfit.add(code.jumpLaterIf(Assembler.NOT_EQUAL));
    code.encode(Instruction.create(Code.CMP_RM64_IMM32, iced(RCX), size / elementSize));
    unfit.add(code.jumpLaterIf(Assembler.BELOW));
    unfit.add(jumpIfCrossesPage(value, RDI, size));
    if (RepeatLifter.copies(instruction)) {
      unfit.add(jumpIfCrossesPage(value, RSI, size));
      code.loadAddress(value, Operand.at(RDI, 0));
      code.encode(Instruction.create(Code.SUB_RM64_R64, iced(value), iced(RSI)));
      code.encode(Instruction.create(Code.CMP_RM64_IMM32, iced(value), size));
      unfit.add(code.jumpLaterIf(Assembler.BELOW));
    } else {
      code.move(value, Slots.lowBytes(elementSize));
      code.encode(Instruction.create(Code.AND_RM64_R64, iced(value), iced(RAX)));
      code.move(context.address(), RepeatLifter.spreader(elementSize));
      code.encode(Instruction.create(Code.IMUL_R64_RM64, iced(value), iced(context.address())));
    }
    return unfit;
  }

  private int jumpIfCrossesPage(int scratch, int pointer, int size) {
    code.loadAddress(scratch, Operand.at(pointer, 0));
    code.encode(Instruction.create(Code.AND_RM64_IMM32, iced(scratch), Mapping.PAGE_SIZE - 1));
    code.encode(Instruction.create(Code.CMP_RM64_IMM32, iced(scratch), Mapping.PAGE_SIZE - size));
    return code.jumpLaterIf(Assembler.ABOVE);
  }

  private void endRound(EmitContext context, Round round) {
    context.closeRecord(round.block().logWords());
    context.release();
    if (instruction.getRflagsModified() != 0) {
      jumpsToEnd.add(
          code.jumpLaterIf(instruction.getRepnePrefix() ? Assembler.EQUAL : Assembler.NOT_EQUAL));
    }
    endIfCountIsZero();
    code.storeConstant(Operand.slot(Layout.REPEATING), 1);
    block.jumpTo(repeat.pc());
  }

  private void endIfCountIsZero() {
    if (narrow) {
      code.bytes(0x67);
    }
    code.bytes(0xe3, 2, 0xeb, Assembler.JUMP_BYTES); // jrcxz to the jump; otherwise over it
    jumpsToEnd.add(code.jumpLater());
  }
}
