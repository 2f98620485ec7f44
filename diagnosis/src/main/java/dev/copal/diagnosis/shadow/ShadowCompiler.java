package dev.copal.diagnosis.shadow;

import static dev.copal.trace.model.Register.R8;
import static dev.copal.trace.model.Register.RAX;
import static dev.copal.trace.model.Register.RCX;
import static dev.copal.trace.model.Register.RDX;
import static dev.copal.trace.replay.jit.RecipeRoutines.ADD;
import static dev.copal.trace.replay.jit.RecipeRoutines.SHIFT_LEFT;
import static dev.copal.trace.replay.jit.RecipeRoutines.TEST;
import static dev.copal.trace.replay.jit.RecipeRoutines.XOR;
import static dev.copal.trace.replay.jit.RecipeRoutines.shift;
import static dev.copal.trace.replay.jit.RecipeRoutines.slot;

import dev.copal.trace.model.Register;
import dev.copal.trace.replay.RecipeStep;
import dev.copal.trace.replay.jit.ArithmeticCompiler;
import dev.copal.trace.replay.jit.CodeBuffer;
import dev.copal.trace.replay.jit.Instrumentation;
import dev.copal.trace.replay.jit.Operand;
import dev.copal.trace.replay.jit.RecipeRoutines;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Adds to one compiled recipe what {@link ShadowInterpreter} does as long as all is well: every
 * value is defined, every access is within its object, and every chunk is in the cache. At a step
 * where that is not so, the code stops before it has changed anything, and the interpreter goes on
 * from there.
 */
final class ShadowCompiler implements Instrumentation {
  private static final int MULTIPLY_BY_CONSTANT = 0x69;
  private static final int INDIRECT = 0xff;
  private static final int CALL = 2;

  private record Stop(int jump, int position) {}

  private final ShadowBlock translation;
  private final long[] fastSteps;
  private final List<Stop> stops = new ArrayList<>();

  /** The slots whose tags the block has set to 0. */
  private final BitSet untagged = new BitSet();

  private CodeBuffer code = new CodeBuffer();
  private ArithmeticCompiler tagArithmetic = new ArithmeticCompiler(code, ShadowSlots.TAGS);

  /**
   * Of the step in hand, among the translation's steps. Those that are compiled lack the ones for
   * flags.
   */
  private int position = -2;

  private int nextInstruction;

  ShadowCompiler(ShadowBlock translation, long[] fastSteps) {
    this.translation = translation;
    this.fastSteps = fastSteps;
    translation.offsets = new int[translation.block.instructionCount()];
  }

  @Override
  public void start(CodeBuffer buffer) {
    code = buffer;
    tagArithmetic = new ArithmeticCompiler(code, ShadowSlots.TAGS);
    if (translation.registersFrom[0] != 0) {
      code.move(RAX, translation.registersFrom[0]);
      code.withOperand(TEST, true, RAX, slot(ShadowSlots.UNDEFINED), 0);
      stops.add(new Stop(code.jumpLaterIf(CodeBuffer.NOT_EQUAL), 0));
    }
  }

  @Override
  public void beforeStep(int fastPosition) {
    long step = fastSteps[fastPosition];
    long constant = fastSteps[fastPosition + 1];
    do {
      position += 2;
    } while (translation.steps[position] != step || translation.steps[position + 1] != constant);
    startInstructionsThrough(RecipeStep.instruction(step));
    Note note = translation.noteAt(position);
    if (note instanceof Note.GrowsStack(int bytes, int pushed)) {
      int size = ShadowInterpreter.freshBytes(bytes, pushed);
      code.load(RAX, slot(Register.RSP));
      makeFresh(
          Math.min(pushed, ShadowInterpreter.RED_ZONE) - ShadowInterpreter.RED_ZONE - size, size);
    } else if (note == Note.Plain.ALLOCATES_ON_STACK) {
      stop();
    } else if (note == Note.Plain.CALLS) {
      code.load(RAX, slot(Register.RSP));
      makeFresh(-Long.BYTES - ShadowInterpreter.RED_ZONE, ShadowInterpreter.RED_ZONE);
    } else if (RecipeStep.kind(step) == RecipeStep.OBSERVE) {
      observe(RecipeStep.target(step), note);
    } else if (RecipeStep.kind(step) < RecipeStep.OBSERVE
        && ShadowRegisters.hasTag(RecipeStep.target(step))) {
      compute(step, constant, note);
    }
  }

  private void compute(long step, long constant, @Nullable Note note) {
    int target = RecipeStep.target(step);
    int a = RecipeStep.a(step);
    int b = RecipeStep.b(step);
    Tags.Rule rule = Tags.ruleOf(step, constant);
    if (note != null) {
      tagOfAddress(step, note);
      setTag(target, R8);
      return;
    } else if (rule == Tags.Rule.DROP || (!mayHaveTag(a) && !mayHaveTag(b))) {
      dropTag(target);
      return;
    }
    int bits = RecipeStep.bits(step);
    boolean keeps = rule == Tags.Rule.KEEP || (rule == Tags.Rule.LINEAR && !mayHaveTag(b));
    if (keeps && (target != a || bits != Long.SIZE)) {
      tagArithmetic.compile(RecipeStep.of(RecipeStep.SUM, target, a, RecipeStep.ZERO, 0, bits), 0);
    } else if (rule == Tags.Rule.NEGATE) {
      tagArithmetic.compile(
          RecipeStep.of(RecipeStep.SUBTRACT, target, RecipeStep.ZERO, a, 0, bits), 0);
    } else if (rule == Tags.Rule.SCRAMBLE) {
      scramble(mayHaveTag(b) ? new int[] {a, b} : new int[] {a});
      tagArithmetic.storeResult(step);
    } else if (!keeps) {
      tagArithmetic.compile(step, rule == Tags.Rule.LINEAR ? 0 : constant);
    }
    untagged.clear(target);
  }

  private void observe(int target, @Nullable Note note) {
    if (note instanceof Note.Mixes(int[] inputs) && inputs != null) {
      scramble(inputs);
      code.store(slot(ShadowSlots.MIXED_TAG), RAX);
    }
    if (ShadowRegisters.hasTag(target) && note != null) {
      code.load(
          RAX, note instanceof Note.Copies(int source) ? tag(source) : slot(ShadowSlots.MIXED_TAG));
      setTag(target, RAX);
    } else {
      dropTag(target);
    }
  }

  /** Leaves it in rax. */
  private void scramble(int[] inputs) {
    code.load(RAX, tag(inputs.length == 0 ? RecipeStep.ZERO : inputs[0]));
    for (int i = 1; i < inputs.length; i++) {
      code.withOperand(ADD, true, RAX, tag(inputs[i]), 0);
    }
    code.withRegisters(MULTIPLY_BY_CONSTANT, true, RAX, RAX);
    code.put32(Tags.SCRAMBLER);
  }

  /** Leaves it in r8, and keeps rax. */
  private void tagOfAddress(long step, @Nullable Note note) {
    int a = RecipeStep.a(step);
    if (note instanceof Note.OfLocal(long key, long returnSlotAt)) {
      code.push(RAX);
      code.load(RAX, slot(a));
      code.loadAddress(RAX, Operand.at(RAX, returnSlotAt));
      call(ShadowRoutines.FRAME_ID);
      code.pop(RAX);
      stopUnlessZero();
      code.move(RCX, key);
      code.withRegisters(ADD, true, R8, RCX);
    } else if (note instanceof Note.OfGlobal(long tag)) {
      code.move(R8, tag);
      code.withOperand(ADD, true, R8, tag(a), 0);
    } else {
      code.load(R8, tag(a));
    }
    if (mayHaveTag(RecipeStep.b(step))) {
      code.load(RCX, tag(RecipeStep.b(step)));
      shift(code, SHIFT_LEFT, RCX, RecipeStep.scale(step));
      code.withRegisters(ADD, true, R8, RCX);
    }
  }

  @Override
  public void beforeAccess() {
    long step = translation.steps[position];
    Note note = translation.noteAt(position);
    boolean checked =
        translation.scrutiny != ShadowBlock.Scrutiny.NONE
            && (note instanceof Note.OfLocal
                || note instanceof Note.OfGlobal
                || mayHaveTag(RecipeStep.a(step))
                || mayHaveTag(RecipeStep.b(step)));
    if (checked) {
      tagOfAddress(step, note);
    }
    code.move(RDX, RecipeStep.size(step) - 1);
    if (checked) {
      code.withRegisters(TEST, true, R8, R8);
      code.load(RCX, slot(ShadowSlots.ROUTINES + ShadowRoutines.CHECK));
      code.withOperand(
          RecipeRoutines.MOVE_IF_ZERO,
          true,
          RCX,
          slot(ShadowSlots.ROUTINES + ShadowRoutines.LOCATE),
          0);
      code.withRegisters(INDIRECT, false, CALL, RCX);
    } else {
      call(ShadowRoutines.LOCATE);
    }
    stopUnlessZero();
    boolean stores = RecipeStep.kind(step) == RecipeStep.STORE;
    for (int lane = 0; lane < RecipeStep.lanes(step); lane++) {
      code.load(RDX, plane(0, lane), sizeOf(step, lane));
      if (stores) {
        code.withOperand(TEST, true, RDX, slot(ShadowSlots.FORBIDDEN_BITS), 0);
      } else {
        code.withRegisters(TEST, true, RDX, RDX);
      }
      stopUnlessZero();
    }
    if (stores) {
      store(step);
    } else {
      load(step, note);
    }
  }

  private void load(long step, @Nullable Note note) {
    for (int lane = 0; lane < RecipeStep.lanes(step); lane++) {
      if (ShadowRegisters.hasTag(RecipeStep.target(step) + lane)) {
        code.load(RDX, plane(ShadowMemory.TAGS, lane), sizeOf(step, lane));
        setTag(RecipeStep.target(step) + lane, RDX);
      }
    }
    if (note == Note.Plain.RETURNS) {
      code.storeConstant(plane(ShadowMemory.TAGS, 0), 0);
    }
  }

  private void store(long step) {
    code.withRegisters(XOR, false, R8, R8);
    for (int lane = 0; lane < RecipeStep.lanes(step); lane++) {
      int source = RecipeStep.target(step) + lane;
      int size = sizeOf(step, lane);
      code.store(plane(0, lane), R8, size);
      if (mayHaveTag(source)) {
        code.load(RDX, tag(source));
      }
      code.store(plane(ShadowMemory.TAGS, lane), mayHaveTag(source) ? RDX : R8, size);
      code.load(RDX, slot(source));
      code.store(plane(ShadowMemory.VALUES, lane), RDX, size);
    }
  }

  /** From some distance from rax on. */
  private void makeFresh(int distance, int size) {
    code.loadAddress(RAX, Operand.at(RAX, distance));
    code.move(R8, size - 1);
    call(ShadowRoutines.MAKE_FRESH);
    stopUnlessZero();
  }

  @Override
  public void stop() {
    stops.add(new Stop(code.jumpLater(), position));
  }

  @Override
  public void afterSteps() {
    startInstructionsThrough(translation.offsets.length - 1);
  }

  @Override
  public void finish(long exit) {
    for (int i = 0; i < stops.size(); i++) {
      code.land(stops.get(i).jump);
      if (i + 1 == stops.size() || stops.get(i + 1).position != stops.get(i).position) {
        code.storeConstant(slot(ShadowSlots.STOPPED_AT), stops.get(i).position);
        code.jump(exit);
      }
    }
  }

  private void startInstructionsThrough(int instruction) {
    while (nextInstruction <= instruction) {
      translation.offsets[nextInstruction++] = code.offset();
      // The interpreter also runs the steps for flags, which have temporaries of their own.
      untagged.clear(RecipeStep.FIRST_TEMPORARY, RecipeStep.SLOT_LIMIT);
    }
  }

  private void stopUnlessZero() {
    stops.add(new Stop(code.jumpLaterIf(CodeBuffer.NOT_EQUAL), position));
  }

  private void call(int routine) {
    code.withOperand(INDIRECT, false, CALL, slot(ShadowSlots.ROUTINES + routine), 0);
  }

  private boolean mayHaveTag(int slot) {
    return ShadowRegisters.hasTag(slot) && !untagged.get(slot);
  }

  private void setTag(int slot, int register) {
    code.store(tag(slot), register);
    untagged.clear(slot);
  }

  private void dropTag(int slot) {
    if (mayHaveTag(slot)) {
      code.storeConstant(tag(slot), 0);
      untagged.set(slot);
    }
  }

  private static int sizeOf(long step, int lane) {
    return Math.min(Long.BYTES, RecipeStep.size(step) - lane * Long.BYTES);
  }

  private static Operand plane(int plane, int lane) {
    return Operand.at(RCX, plane + (long) lane * Long.BYTES);
  }

  private static Operand tag(int slot) {
    return slot(ShadowSlots.TAGS + slot);
  }
}
