package dev.copal.system.oracle;

import static dev.copal.system.oracle.Image.PRIVATE;
import static dev.copal.system.oracle.Loader.at;
import static dev.copal.system.oracle.Loader.named;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.CpuidFeature;
import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;

/** A program of random instructions. It skips any that fault, and exits with status 0. */
final class RandomProgram {
  private static final int MUNMAP = 11;
  private static final int RT_SIGACTION = 13;
  private static final int RT_SIGRETURN = 15;
  private static final int SIGALTSTACK = 131;
  private static final int EXIT_GROUP = 231;

  /** SA_NODEFER too: a step with SIGTRAP blocked would reset its handler. */
  private static final long SA_SIGINFO_ONSTACK_RESTORER = 0x4c00_0004;

  private static final int SAVED_RIP = 168;
  private static final int SAVED_FPSTATE = 224;
  private static final Span FIRST_STACK = Span.between(0x7fff_ff00_0000L, 0x7fff_ffff_f000L);
  private static final long LOOP_COUNTER = PRIVATE.start();

  private final Image image = new Image();
  private final Dice dice;
  private final Loader loader;
  private final Aim aim;
  private final Preparation preparation;
  private final long entry;
  private boolean x87Filled;
  private Predicate<Instruction> leftOut = _ -> false;

  RandomProgram(long seed) {
    dice = new Dice(seed);
    loader = new Loader(image, dice);
    aim = new Aim(image, dice, loader);
    preparation = new Preparation(image, dice, loader, aim);
    long handler = image.here();
    addHandler();
    long restorer = image.here();
    systemCall(RT_SIGRETURN);
    entry = image.here();
    systemCall(SIGALTSTACK, image.constant(PRIVATE.start() + 64, 0, PRIVATE.size() - 64), 0);
    long action = image.constant(handler, SA_SIGINFO_ONSTACK_RESTORER, restorer, 0);
    for (int signal :
        List.of(Linux.SIGILL, Linux.SIGTRAP, Linux.SIGBUS, Linux.SIGFPE, Linux.SIGSEGV)) {
      systemCall(RT_SIGACTION, signal, action, 0, Long.BYTES);
    }
    // The less writable memory there is, the quicker each step is compared.
    systemCall(MUNMAP, FIRST_STACK.start(), FIRST_STACK.size());
    image.constant(dice.data(512));
  }

  void leaveOut(Predicate<Instruction> unwanted) {
    leftOut = unwanted;
  }

  /** Adds an encoding with random operands, after code that sets it up, and gives its address. */
  long add(int code) {
    Instruction instruction = RandomInstruction.draw(code, dice);
    if (leftOut.test(instruction)) {
      return image.here();
    }
    int flow = instruction.getFlowControl();
    boolean indirect =
        flow == FlowControl.INDIRECT_BRANCH
            || flow == FlowControl.INDIRECT_CALL
            || flow == FlowControl.RETURN;
    if (indirect) {
      return addIndirectBranch(instruction);
    }
    scrambleOperands(instruction);
    long segmentBase = aim.segmentBase(instruction);
    long target = aim.anywhere(aim.alignmentFor(instruction));
    if (instruction.isStackInstruction()) {
      loader.set(Register.RSP, aim.anywhere(dice.oneOf(1, 8, 8)));
    }
    preparation.prepare(instruction, target, segmentBase);
    if (instruction.hasOpKind(OpKind.MEMORY)) {
      aim.operand(instruction, target - segmentBase);
    }
    if (dice.percent(10)) {
      loader.endBlock();
    }
    long address = image.here();
    if (instruction.getOp0Kind() == OpKind.NEAR_BRANCH64) {
      addDirectBranch(instruction);
    } else {
      image.add(instruction);
      finishOff(instruction);
    }
    return address;
  }

  /** Adds instructions with nothing between them, which suits those that need no set-up. */
  void addChain(List<Integer> codes) {
    loader.set(Register.RSP, aim.inside(8));
    for (int code : codes) {
      Instruction instruction = RandomInstruction.draw(code, dice);
      instruction.setSegmentPrefix(Register.NONE);
      instruction.setLockPrefix(false);
      if (instruction.hasOpKind(OpKind.MEMORY) && instruction.getMnemonic() != Mnemonic.LEA) {
        instruction.setMemoryBase(Register.RSP);
        instruction.setMemoryIndex(Register.NONE);
        instruction.setMemoryIndexScale(1);
        instruction.setMemoryDisplSize(1);
        instruction.setMemoryDisplacement64((long) dice.around(3) * dice.oneOf(1, 4, 8, 8));
      }
      if (Image.encode(instruction, image.here()) != null) {
        image.add(instruction);
      }
    }
  }

  /**
   * Has what {@code body} adds run a few times, since later runs of a block are stored otherwise.
   */
  void loop(int rounds, Runnable body) {
    loader.store(LOOP_COUNTER, rounds);
    aim.forgetSegments();
    long top = image.here();
    body.run();
    image.add(Instruction.create(Code.DEC_RM32, at(LOOP_COUNTER)));
    image.add(Instruction.createBranch(Code.JG_REL32_64, top));
  }

  Path finish() {
    systemCall(EXIT_GROUP, 0);
    return image.write(entry, dice.data((int) Image.SCRATCH.size()));
  }

  /** Skips the instruction, and masks and clears floating-point exceptions. */
  private void addHandler() {
    image.add(
        Instruction.create(Code.MOV_R64_RM64, named(Register.RAX), at(Register.RDX, SAVED_RIP)));
    image.add(
        Instruction.create(
            Code.MOVZX_R32_RM8, named(Register.EAX), at(Register.RAX, Image.LENGTHS - Image.CODE)));
    image.add(
        Instruction.create(Code.ADD_RM64_R64, at(Register.RDX, SAVED_RIP), named(Register.RAX)));
    image.add(
        Instruction.create(
            Code.MOV_R64_RM64, named(Register.RAX), at(Register.RDX, SAVED_FPSTATE)));
    image.add(Instruction.create(Code.OR_RM8_IMM8, at(Register.RAX, XsaveArea.FCW), 0x3f));
    image.add(Instruction.create(Code.AND_RM16_IMM16, at(Register.RAX, XsaveArea.FSW), 0x7f00));
    image.add(Instruction.create(Code.OR_RM16_IMM16, at(Register.RAX, XsaveArea.MXCSR), 0x1f80));
    image.add(Instruction.create(Code.RETNQ));
  }

  private void systemCall(int number, long... arguments) {
    int[] registers = {Register.RDI, Register.RSI, Register.RDX, Register.R10};
    for (int i = 0; i < arguments.length; i++) {
      loader.set(registers[i], arguments[i]);
    }
    image.add(Instruction.create(Code.MOV_R32_IMM32, named(Register.EAX), number));
    image.add(Instruction.create(Code.SYSCALL));
  }

  private void scrambleOperands(Instruction instruction) {
    for (int i = 0; i < instruction.getOpCount(); i++) {
      if (instruction.getOpKind(i) == OpKind.REGISTER && dice.percent(45)) {
        loader.scramble(instruction.getOpRegister(i));
      }
    }
    if (instruction.hasOpMask() && dice.percent(70)) {
      loader.scramble(instruction.getOpMask());
    }
    int code = instruction.getCode();
    if (Encodings.has(code, CpuidFeature.FPU, CpuidFeature.FPU287, CpuidFeature.FPU387)) {
      if (dice.percent(x87Filled ? 15 : 80)) {
        loader.refillX87();
        x87Filled = true;
      }
    } else if (Encodings.has(code, CpuidFeature.MMX)) {
      x87Filled = false;
    }
  }

  private void finishOff(Instruction instruction) {
    switch (instruction.getMnemonic()) {
      // After a trap, the handler skips the next instruction; for the others, see Oracle.step.
      case Mnemonic.INT3,
          Mnemonic.INT1,
          Mnemonic.SGDT,
          Mnemonic.SIDT,
          Mnemonic.SLDT,
          Mnemonic.SMSW,
          Mnemonic.STR ->
          image.add(Instruction.create(Code.NOPD));
      case Mnemonic.WRFSBASE, Mnemonic.WRGSBASE, Mnemonic.LFS, Mnemonic.LGS -> aim.forgetSegments();
      default -> {
        if (Register.isSegmentRegister(instruction.getOp0Register())) {
          aim.forgetSegments();
        }
      }
    }
  }

  private void addDirectBranch(Instruction branch) {
    Instruction skipped = skipped();
    branch.setNearBranch64(image.here());
    branch.setNearBranch64(image.here() + lengthOf(branch) + lengthOf(skipped));
    image.add(branch);
    image.add(skipped);
  }

  /** The target must be exactly right, or the program would run wild. */
  private long addIndirectBranch(Instruction branch) {
    if (branch.getMemoryIndex() == branch.getMemoryBase()) {
      branch.setMemoryIndex(Register.NONE);
      branch.setMemoryIndexScale(1);
    }
    aim.forgetSegments();
    long segmentBase = aim.segmentBase(branch);
    long slot = aim.inside(1);
    loader.set(Register.RSP, slot + dice.oneOf(0, 8) * (branch.isCallNearIndirect() ? 1L : 0));
    boolean inMemory = branch.hasOpKind(OpKind.MEMORY);
    if (inMemory) {
      aim.operand(branch, slot - segmentBase);
    }
    if (inMemory || branch.getFlowControl() == FlowControl.RETURN) {
      loader.store(slot, 0);
    } else {
      image.add(Instruction.create(Code.MOV_RM64_IMM32, named(branch.getOp0Register()), 0));
    }
    long address = image.here();
    image.add(branch);
    image.add(skipped());
    image.patchBefore(address, image.here());
    return address;
  }

  private Instruction skipped() {
    return Instruction.create(Code.INC_RM64, named(Register.RAX + dice.below(16)));
  }

  private int lengthOf(Instruction instruction) {
    return Objects.requireNonNull(Image.encode(instruction, image.here())).length;
  }
}
