package dev.copal.diagnosis.shadow;

import dev.copal.program.origin.RegisterSlots;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Register;
import dev.copal.trace.replay.RecipeStep;
import dev.copal.x86.flow.DecodedInstruction;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import dev.copal.x86.ir.Reg;
import dev.copal.x86.ir.Statement;
import dev.copal.x86.ir.Value;
import java.util.BitSet;

/** Finds the registers that one block uses, and the {@link Note}s that need no symbols. */
final class Annotator {
  /** A larger frame is left to the interpreter. */
  private static final int LARGEST_COMPILED_FRAME = 4096;

  private final ShadowBlock translation;
  private final long[] steps;
  private int pushed;

  /** The general registers that the block has derived from the stack pointer. */
  private int fromStackPointer;

  Annotator(ShadowBlock translation) {
    this.translation = translation;
    steps = translation.steps;
  }

  void annotate() {
    int count = translation.block.instructionCount();
    for (int i = 0; i < count; i++) {
      translation.registersFrom[i] = registersOfSteps(i);
      if (has(i, RecipeStep.OBSERVE) || (i == count - 1 && decidesByRegister())) {
        fromIr(i);
      }
      if (translation.scrutiny != ShadowBlock.Scrutiny.NONE) {
        stack(i);
      }
    }
    translation.registersFrom[count - 1] |=
        translation.block.exit() == Block.Exit.BRANCH ? ShadowRegisters.bitOf(Register.RFLAGS) : 0;
    for (int i = count - 2; i >= 0; i--) {
      translation.registersFrom[i] |= translation.registersFrom[i + 1];
    }
  }

  private boolean decidesByRegister() {
    return translation.block.exit() == Block.Exit.INDIRECT_CALL
        || translation.block.exit() == Block.Exit.INDIRECT_JUMP;
  }

  private long registersOfSteps(int instruction) {
    long used = 0;
    for (int at = translation.starts[instruction];
        at < translation.starts[instruction + 1];
        at += 2) {
      if (RecipeStep.kind(steps[at]) < RecipeStep.WROTE) {
        used |=
            ShadowRegisters.bitOf(RecipeStep.target(steps[at]))
                | ShadowRegisters.bitOf(RecipeStep.a(steps[at]))
                | ShadowRegisters.bitOf(RecipeStep.b(steps[at]));
      }
    }
    return used;
  }

  private void fromIr(int instruction) {
    DecodedInstruction decoded = translation.decode(instruction);
    if (decoded == null) {
      return;
    }
    Lifted lifted = decoded.lifted();
    for (Reg input : lifted.inputs()) {
      translation.registersFrom[instruction] |= ShadowRegisters.bitOf(RegisterSlots.of(input));
    }
    boolean first = true;
    for (int at = translation.starts[instruction];
        at < translation.starts[instruction + 1];
        at += 2) {
      int target = RecipeStep.target(steps[at]);
      if (RecipeStep.kind(steps[at]) != RecipeStep.OBSERVE
          || isCondition(lifted, steps, at)
          || (isFlags(at) && isSpelledOut(lifted))) {
        continue;
      }
      if (lifted.decoded().isStringInstruction()) {
        translation.note(
            at,
            new Note.Copies(
                target < Register.RFLAGS && target != Register.RAX
                    ? target
                    : isFlags(at) ? RecipeStep.ZERO : movedByString(instruction)));
      } else {
        translation.note(at, new Note.Mixes(first ? mixed(instruction, lifted) : null));
        first = false;
      }
    }
  }

  /**
   * Whether a step observes the condition of a {@code setcc}, a {@code cmovcc}, an {@code adc} or
   * an {@code sbb}.
   */
  static boolean isCondition(Lifted lifted, long[] steps, int position) {
    return steps[position + 1] == 1
        && RecipeStep.target(steps[position]) >= RecipeStep.FIRST_TEMPORARY
        && lifted.inputs().contains(Reg.FLAGS)
        && isSpelledOut(lifted)
        && !isFlags(steps, position);
  }

  private boolean isFlags(int position) {
    return isFlags(steps, position);
  }

  static boolean isFlags(long[] steps, int position) {
    return position + 2 < steps.length
        && RecipeStep.kind(steps[position + 2]) == RecipeStep.MERGE
        && RecipeStep.target(steps[position + 2]) == Register.RFLAGS;
  }

  /** Whether the IR computes a result, though it may leave some flags to the CPU. */
  private static boolean isSpelledOut(Lifted lifted) {
    return lifted.statements().stream()
        .anyMatch(
            statement ->
                switch (statement) {
                  case Statement.Put put -> !(put.lanes().getFirst() instanceof Value.Result);
                  case Statement.Store store -> !store.lanes().isEmpty();
                  default -> false;
                });
  }

  /** What a round of a string instruction loaded, or else the accumulator. */
  private int movedByString(int instruction) {
    for (int at = translation.starts[instruction];
        at < translation.starts[instruction + 1];
        at += 2) {
      if (RecipeStep.kind(steps[at]) == RecipeStep.LOAD) {
        return RecipeStep.target(steps[at]);
      }
    }
    return Register.RAX;
  }

  /**
   * The slots from which an opaque instruction could make a pointer. Floating-point arithmetic
   * makes none.
   */
  private int[] mixed(int instruction, Lifted lifted) {
    if (!lifted.control().equals(Control.NEXT)
        || lifted.statements().stream()
            .anyMatch(
                each ->
                    each instanceof Statement.Put put
                        && (put.register().equals(Reg.MXCSR)
                            || put.register().bank() == Reg.Bank.X87))) {
      return new int[0];
    }
    BitSet inputs = new BitSet();
    for (Reg input : lifted.inputs()) {
      int slot = RegisterSlots.of(input);
      inputs.set(slot, slot + (input.bank() != Reg.Bank.VECTOR ? 1 : resultLanes(lifted)));
    }
    for (int at = translation.starts[instruction];
        at < translation.starts[instruction + 1];
        at += 2) {
      if (RecipeStep.accessesMemory(steps[at])) {
        inputs.clear(RecipeStep.a(steps[at]));
        inputs.clear(RecipeStep.b(steps[at]));
      }
      if (RecipeStep.kind(steps[at]) == RecipeStep.LOAD) {
        inputs.set(
            RecipeStep.target(steps[at]),
            RecipeStep.target(steps[at]) + RecipeStep.lanes(steps[at]));
      }
    }
    return inputs.stream().filter(ShadowRegisters::hasTag).toArray();
  }

  private static int resultLanes(Lifted lifted) {
    return (int)
        Math.max(
            2,
            lifted.statements().stream()
                .mapToLong(
                    each ->
                        each instanceof Statement.Put put
                            ? put.lanes().stream().filter(Value.Result.class::isInstance).count()
                            : 0)
                .max()
                .orElse(0));
  }

  private void stack(int instruction) {
    boolean last = instruction == translation.block.instructionCount() - 1;
    Block.Exit exit = last ? translation.block.exit() : Block.Exit.NEXT;
    for (int at = translation.starts[instruction];
        at < translation.starts[instruction + 1];
        at += 2) {
      long step = steps[at];
      int kind = RecipeStep.kind(step);
      int target = RecipeStep.target(step);
      if (kind == RecipeStep.STORE
          && (exit == Block.Exit.CALL || exit == Block.Exit.INDIRECT_CALL)) {
        translation.note(at, Note.Plain.CALLS);
      } else if (kind == RecipeStep.LOAD && exit == Block.Exit.RETURN) {
        translation.note(at, Note.Plain.RETURNS);
      } else if (kind < RecipeStep.STORE && target == Register.RSP) {
        moveOfStackPointer(instruction, at);
      } else if (kind < RecipeStep.STORE && target < Register.RFLAGS) {
        boolean derived = kind <= RecipeStep.AND && isFromStackPointer(RecipeStep.a(step));
        fromStackPointer = (fromStackPointer & ~(1 << target)) | (derived ? 1 << target : 0);
      }
    }
  }

  private void moveOfStackPointer(int instruction, int position) {
    long step = steps[position];
    long constant = steps[position + 1];
    if (RecipeStep.kind(step) > RecipeStep.SUBTRACT || !isFromStackPointer(RecipeStep.a(step))) {
      return;
    }
    if (RecipeStep.a(step) != Register.RSP || RecipeStep.b(step) != RecipeStep.ZERO) {
      translation.note(position, Note.Plain.ALLOCATES_ON_STACK);
    } else if (has(instruction, RecipeStep.STORE)) {
      pushed += Long.BYTES;
    } else if (constant < 0) {
      translation.note(
          position,
          -constant > LARGEST_COMPILED_FRAME
              ? Note.Plain.ALLOCATES_ON_STACK
              : new Note.GrowsStack((int) -constant, pushed));
      pushed = 0;
    }
  }

  private boolean isFromStackPointer(int slot) {
    return slot == Register.RSP || (slot < Register.RFLAGS && (fromStackPointer >> slot & 1) != 0);
  }

  private boolean has(int instruction, int kind) {
    for (int at = translation.starts[instruction];
        at < translation.starts[instruction + 1];
        at += 2) {
      if (RecipeStep.kind(steps[at]) == kind) {
        return true;
      }
    }
    return false;
  }
}
