package dev.copal.trace.replay.jit;

import static dev.copal.trace.model.Register.RAX;
import static dev.copal.trace.model.Register.RCX;
import static dev.copal.trace.model.Register.RDX;
import static dev.copal.trace.replay.jit.RecipeRoutines.ADD;
import static dev.copal.trace.replay.jit.RecipeRoutines.AND;
import static dev.copal.trace.replay.jit.RecipeRoutines.MOVE_IF_ZERO;
import static dev.copal.trace.replay.jit.RecipeRoutines.SHIFT_LEFT;
import static dev.copal.trace.replay.jit.RecipeRoutines.SHIFT_RIGHT;
import static dev.copal.trace.replay.jit.RecipeRoutines.SHIFT_RIGHT_SIGNED;
import static dev.copal.trace.replay.jit.RecipeRoutines.TEST;
import static dev.copal.trace.replay.jit.RecipeRoutines.XOR;
import static dev.copal.trace.replay.jit.RecipeRoutines.shift;

import dev.copal.trace.model.Flags;
import dev.copal.trace.model.Register;
import dev.copal.trace.replay.RecipeStep;

/** Compiles the steps that only compute. They may use rax, rcx and rdx. */
public final class ArithmeticCompiler {
  private static final int MULTIPLY = 0x0faf;
  private static final int SHIFT_BY_COUNT = 0xd3;
  private static final int ROTATE_LEFT = 0;
  private static final int WIDE_MULTIPLY = 0xf7;
  private static final int UNSIGNED = 4;
  private static final int SIGNED = 5;
  private static final long ADJUST_FLAG = 1 << 4;

  private final CodeBuffer code;

  private final int firstSlot;

  /**
   * The steps work on the slots from {@code firstSlot} on, but a SELECT always tests the machine's
   * own.
   */
  public ArithmeticCompiler(CodeBuffer code, int firstSlot) {
    this.code = code;
    this.firstSlot = firstSlot;
  }

  /** Whether a step that works at a width has one that the CPU has. */
  static boolean canCompile(long step) {
    return switch (RecipeStep.kind(step)) {
      case RecipeStep.ROTATE_LEFT,
          RecipeStep.FLAGS_OF_SUM,
          RecipeStep.FLAGS_OF_DIFFERENCE,
          RecipeStep.FLAGS_OF_RESULT ->
          RecipeStep.bits(step) >= Byte.SIZE && Integer.bitCount(RecipeStep.bits(step)) == 1;
      default -> true;
    };
  }

  public void compile(long step, long constant) {
    switch (RecipeStep.kind(step)) {
      case RecipeStep.FLAGS_OF_SUM, RecipeStep.FLAGS_OF_DIFFERENCE, RecipeStep.FLAGS_OF_RESULT ->
          flags(step, constant);
      default -> {
        compute(step, constant);
        storeResult(step);
      }
    }
  }

  /** Cuts rax to a step's width, and puts it in the step's target. */
  public void storeResult(long step) {
    if (RecipeStep.bits(step) == Integer.SIZE) {
      code.bytes(0x89, 0xc0); // mov eax, eax
    } else {
      shift(code, SHIFT_LEFT, RAX, RecipeStep.dropped(step));
      shift(code, SHIFT_RIGHT, RAX, RecipeStep.dropped(step));
    }
    code.store(slot(RecipeStep.target(step)), RAX);
  }

  /** Leaves {@code A + (B << scale) + constant} in rax. */
  public void address(long step, long constant) {
    if (RecipeStep.a(step) == RecipeStep.ZERO) {
      code.move(RAX, constant);
    } else {
      code.load(RAX, slot(RecipeStep.a(step)));
      add(RAX, constant);
    }
    if (RecipeStep.b(step) != RecipeStep.ZERO) {
      code.load(RCX, slot(RecipeStep.b(step)));
      shift(code, SHIFT_LEFT, RCX, RecipeStep.scale(step));
      code.withRegisters(ADD, true, RAX, RCX);
    }
  }

  private void compute(long step, long constant) {
    int kind = RecipeStep.kind(step);
    if (kind == RecipeStep.SUM) {
      address(step, constant);
      return;
    }
    code.load(RAX, slot(RecipeStep.a(step)));
    switch (kind) {
      case RecipeStep.SIGN_EXTEND -> {
        shift(code, SHIFT_LEFT, RAX, -RecipeStep.scale(step) & 63);
        shift(code, SHIFT_RIGHT_SIGNED, RAX, -RecipeStep.scale(step) & 63);
      }
      case RecipeStep.MERGE -> {
        code.load(RCX, slot(RecipeStep.b(step)));
        shift(code, SHIFT_LEFT, RCX, RecipeStep.scale(step));
        merge(constant);
      }
      case RecipeStep.SELECT -> {
        code.load(RCX, RecipeRoutines.slot((int) constant));
        code.withRegisters(TEST, true, RCX, RCX);
        code.withOperand(MOVE_IF_ZERO, true, RAX, slot(RecipeStep.b(step)), 0);
      }
      default -> {
        right(step, constant);
        binary(step);
      }
    }
  }

  private void binary(long step) {
    switch (RecipeStep.kind(step)) {
      case RecipeStep.SUBTRACT -> code.withRegisters(RecipeRoutines.SUBTRACT, true, RAX, RCX);
      case RecipeStep.AND -> code.withRegisters(AND, true, RAX, RCX);
      case RecipeStep.OR -> code.withRegisters(RecipeRoutines.OR, true, RAX, RCX);
      case RecipeStep.XOR -> code.withRegisters(XOR, true, RAX, RCX);
      case RecipeStep.MULTIPLY -> code.withRegisters(MULTIPLY, true, RAX, RCX);
      case RecipeStep.MULTIPLY_HIGH, RecipeStep.MULTIPLY_HIGH_SIGNED -> {
        code.withRegisters(
            WIDE_MULTIPLY,
            true,
            RecipeStep.kind(step) == RecipeStep.MULTIPLY_HIGH ? UNSIGNED : SIGNED,
            RCX);
        code.loadAddress(RAX, Operand.at(RDX, 0));
      }
      case RecipeStep.SHIFT_LEFT -> code.withRegisters(SHIFT_BY_COUNT, true, SHIFT_LEFT, RAX);
      case RecipeStep.SHIFT_RIGHT -> code.withRegisters(SHIFT_BY_COUNT, true, SHIFT_RIGHT, RAX);
      case RecipeStep.SHIFT_RIGHT_SIGNED ->
          code.withRegisters(SHIFT_BY_COUNT, true, SHIFT_RIGHT_SIGNED, RAX);
      case RecipeStep.ROTATE_LEFT -> atWidth(step, SHIFT_BY_COUNT, ROTATE_LEFT, RAX);
      default -> throw new IllegalArgumentException("an unknown step");
    }
  }

  /** The CPU does the operation again, for its flags. */
  private void flags(long step, long constant) {
    code.load(RAX, slot(RecipeStep.a(step)));
    boolean ofResult = RecipeStep.kind(step) == RecipeStep.FLAGS_OF_RESULT;
    if (ofResult) {
      atWidth(step, TEST, RAX, RAX);
    } else {
      right(step, constant);
      atWidth(
          step,
          RecipeStep.kind(step) == RecipeStep.FLAGS_OF_SUM ? ADD : RecipeRoutines.COMPARE,
          RAX,
          RCX);
    }
    code.pushFlags();
    code.pop(RCX);
    if (ofResult) {
      code.move(RDX, Flags.ARITHMETIC & ~ADJUST_FLAG);
      code.withRegisters(AND, false, RCX, RDX);
    }
    code.load(RAX, slot(Register.RFLAGS));
    merge(Flags.ARITHMETIC);
    code.store(slot(Register.RFLAGS), RAX);
  }

  /** Takes the bits of a mask from rcx into rax. */
  private void merge(long mask) {
    code.move(RDX, mask);
    code.withRegisters(XOR, true, RCX, RAX);
    code.withRegisters(AND, true, RCX, RDX);
    code.withRegisters(XOR, true, RAX, RCX);
  }

  /** An opcode whose form for bytes is the one before it. */
  private void atWidth(long step, int opcode, int register, int other) {
    int bits = RecipeStep.bits(step);
    if (bits == Short.SIZE) {
      code.put(0x66);
    }
    code.withRegisters(bits == Byte.SIZE ? opcode - 1 : opcode, bits == Long.SIZE, register, other);
  }

  /** Leaves {@code B + constant} in rcx. */
  private void right(long step, long constant) {
    if (RecipeStep.b(step) == RecipeStep.ZERO) {
      code.move(RCX, constant);
    } else {
      code.load(RCX, slot(RecipeStep.b(step)));
      add(RCX, constant);
    }
  }

  private void add(int register, long constant) {
    if (constant != (int) constant) {
      code.move(RDX, constant);
      code.withRegisters(ADD, true, register, RDX);
    } else if (constant != 0) {
      code.loadAddress(register, Operand.at(register, constant));
    }
  }

  private Operand slot(int number) {
    return RecipeRoutines.slot(firstSlot + number);
  }
}
