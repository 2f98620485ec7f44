package dev.copal.diagnosis.shadow;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.Flags;
import dev.copal.trace.model.Register;
import dev.copal.trace.replay.Machine;
import dev.copal.trace.replay.RecipeStep;
import dev.copal.x86.flow.DecodedInstruction;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import dev.copal.x86.ir.Value;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What each step of a recipe does to the shadow. This is the definition, of which {@link
 * ShadowCompiler} does the usual case.
 */
final class ShadowInterpreter {
  /** A function may use this much below the stack pointer. */
  static final int RED_ZONE = 128;

  /** A move of the stack pointer by more is a switch to another stack. */
  private static final long LARGEST_FRAME = 64 << 20;

  private static final int BELOW = 2;

  private final ShadowMachine shadow;
  private final Machine machine;
  private final long[] slots;
  private final ShadowRegisters registers;
  private final long[] undefined;
  private final ShadowListener listener;
  private final OpaqueShadow opaque;

  /** The place of a watched return address that the instruction in progress has used, or 0. */
  private long returnedFrom;

  ShadowInterpreter(ShadowMachine shadow, Machine machine, ShadowListener listener) {
    this.shadow = shadow;
    this.machine = machine;
    this.listener = listener;
    slots = machine.slots;
    registers = shadow.registers();
    undefined = registers.undefined;
    opaque = new OpaqueShadow(slots, registers);
  }

  /**
   * How much becomes fresh when the stack grows: what comes into the red zone, and what pushes have
   * brought there.
   */
  static int freshBytes(int grown, int pushed) {
    return Math.ceilDiv(grown + Math.min(pushed, RED_ZONE), ShadowRoutines.FILL_BYTES)
        * ShadowRoutines.FILL_BYTES;
  }

  /**
   * Runs an instruction from one of its steps on. The steps before that have met nothing undefined.
   */
  void run(ShadowBlock translation, int instruction, int from) {
    long[] steps = translation.steps;
    boolean last = instruction == translation.block.instructionCount() - 1;
    if (last && !registers.allDefined()) {
      checkTransfer(translation, instruction);
    }
    boolean isOpaque = translation.isOpaque(instruction);
    if (isOpaque) {
      opaque.start(translation.decoded(instruction));
    }
    int sites = translation.sitesBefore(from);
    int highest = RecipeStep.FIRST_TEMPORARY;
    for (int at = from; at < translation.starts[instruction + 1]; at += 2) {
      long step = steps[at];
      if (RecipeStep.kind(step) >= RecipeStep.WROTE) {
        continue;
      }
      long stackPointer = slots[Register.RSP];
      long address =
          slots[RecipeStep.a(step)]
              + (slots[RecipeStep.b(step)] << RecipeStep.scale(step))
              + steps[at + 1];
      step(translation, at, address);
      machine.interpret(step, steps[at + 1], sites);
      sites += RecipeStep.sites(step);
      highest = Math.max(highest, RecipeStep.target(step) + RecipeStep.lanes(step));
      if (isOpaque) {
        opaque.passed(step, address);
      }
      if (translation.noteAt(at) == Note.Plain.ALLOCATES_ON_STACK) {
        allocateOnStack(stackPointer - slots[Register.RSP]);
      }
    }
    if (isOpaque) {
      opaque.finish(shadow.memory());
    }
    Arrays.fill(undefined, RecipeStep.FIRST_TEMPORARY, Math.min(highest + 1, undefined.length), 0);
    if (returnedFrom != 0) {
      long slot = returnedFrom;
      returnedFrom = 0;
      listener.returned(slot);
    }
  }

  private void step(ShadowBlock translation, int position, long address) {
    long step = translation.steps[position];
    long constant = translation.steps[position + 1];
    Note note = translation.noteAt(position);
    switch (RecipeStep.kind(step)) {
      case RecipeStep.OBSERVE -> observe(translation, position, note);
      case RecipeStep.LOAD -> load(translation, step, address, note);
      case RecipeStep.STORE -> store(translation, step, address, note);
      case RecipeStep.READ_MASKED, RecipeStep.WRITE_MASKED -> masked(translation, step, constant);
      default -> compute(step, constant, note);
    }
  }

  private void compute(long step, long constant, @Nullable Note note) {
    int target = RecipeStep.target(step);
    if (note instanceof Note.GrowsStack(int bytes, int pushed)) {
      int size = freshBytes(bytes, pushed);
      shadow
          .memory()
          .fill(
              slots[Register.RSP] + Math.min(pushed, RED_ZONE) - RED_ZONE - size,
              size,
              ShadowMemory.FRESH);
    }
    if (ShadowRegisters.hasTag(target)) {
      registers.setTag(
          target, note != null ? tagOfAddress(step, note) : Tags.of(step, constant, slots));
    }
    long bits = Definedness.of(step, constant, slots, undefined);
    if (target == Register.RFLAGS && (bits & Flags.ARITHMETIC) == 0) {
      bits = 0;
    }
    registers.setUndefined(target, bits, bits == 0 ? null : birthOfResult(step, constant));
  }

  private @Nullable Birth birthOfResult(long step, long constant) {
    int a = RecipeStep.a(step);
    int b = RecipeStep.b(step);
    if (RecipeStep.kind(step) == RecipeStep.SELECT) {
      return registers
          .births[
          undefined[(int) constant] != 0 ? (int) constant : slots[(int) constant] != 0 ? a : b];
    }
    boolean byB =
        RecipeStep.kind(step) == RecipeStep.MERGE
            ? (undefined[b] << RecipeStep.scale(step) & constant) != 0
            : (undefined[a] & RecipeStep.mask(step)) == 0 && undefined[b] != 0;
    return registers.births[byB ? b : a];
  }

  private void allocateOnStack(long bytes) {
    if (bytes > 0 && bytes < LARGEST_FRAME) {
      shadow.memory().fill(slots[Register.RSP] - RED_ZONE, bytes, ShadowMemory.FRESH);
    }
  }

  private void observe(ShadowBlock translation, int position, @Nullable Note note) {
    long step = translation.steps[position];
    int target = RecipeStep.target(step);
    if (note instanceof Note.Mixes(int[] inputs) && inputs != null) {
      slots[ShadowSlots.MIXED_TAG] =
          Arrays.stream(inputs).mapToLong(registers::tag).sum() * Tags.SCRAMBLER;
    }
    if (note instanceof Note.Copies(int source)) {
      registers.setTag(target, registers.tag(source));
      registers.setUndefined(target, undefined[source], registers.births[source]);
      return;
    }
    registers.setTag(target, note == null ? 0 : slots[ShadowSlots.MIXED_TAG]);
    DecodedInstruction decoded =
        note != null || undefined[Register.RFLAGS] == 0
            ? null
            : translation.decoded(RecipeStep.instruction(step));
    boolean unknown =
        decoded != null
            && Annotator.isCondition(decoded.lifted(), translation.steps, position)
            && Definedness.isUndefined(conditionOf(decoded.lifted()), undefined[Register.RFLAGS]);
    registers.setUndefined(target, unknown ? 1 : 0, registers.births[Register.RFLAGS]);
  }

  /** iced-x86 numbers conditions from 1, and has none for the carry that {@code adc} adds. */
  private static int conditionOf(Lifted lifted) {
    int code = lifted.decoded().getConditionCode();
    return code == 0 ? BELOW : code - 1;
  }

  private void load(ShadowBlock translation, long step, long address, @Nullable Note note) {
    ShadowMemory memory = shadow.memory();
    boolean wrong = judge(translation, step, address, RecipeStep.size(step), note);
    for (int lane = 0; lane < RecipeStep.lanes(step); lane++) {
      long at = address + (long) lane * Long.BYTES;
      int size = Math.min(Long.BYTES, RecipeStep.size(step) - lane * Long.BYTES);
      long states = memory.read(0, at, size);
      long fresh = bytesWith(states, ShadowMemory.FRESH);
      long copied = bytesWith(states, ShadowMemory.COPIED);
      long bits = wrong ? 0 : fresh | (copied & memory.value(at, size));
      int first = Long.numberOfTrailingZeros(bits) / Byte.SIZE;
      int target = RecipeStep.target(step) + lane;
      registers.setTag(
          target,
          wrong
              ? 0
              : memory.tag(at, size) & ~(fresh | copied | bytesWith(states, ShadowMemory.FREED)));
      registers.setUndefined(
          target, bits, bits == 0 ? null : memory.birthAt(at + first, size - first, shadow.time()));
      if (note == Note.Plain.RETURNS && states == ShadowMemory.WATCHED) {
        memory.write(0, at, size, 0);
        returnedFrom = at;
      }
    }
    Block.Exit exit = translation.block.exit();
    if (note == Note.Plain.RETURNS) {
      memory.write(ShadowMemory.TAGS, address, Long.BYTES, 0);
    } else if ((exit == Block.Exit.INDIRECT_CALL || exit == Block.Exit.INDIRECT_JUMP)
        && RecipeStep.instruction(step) == translation.block.instructionCount() - 1) {
      require(translation, RecipeStep.target(step), -1, ShadowListener.Use.JUMP);
    }
  }

  private void store(ShadowBlock translation, long step, long address, @Nullable Note note) {
    ShadowMemory memory = shadow.memory();
    if (note == Note.Plain.CALLS) {
      memory.fill(address - RED_ZONE, RED_ZONE, ShadowMemory.FRESH);
    }
    boolean wrong = judge(translation, step, address, RecipeStep.size(step), note);
    for (int lane = 0; lane < RecipeStep.lanes(step); lane++) {
      long at = address + (long) lane * Long.BYTES;
      int size = Math.min(Long.BYTES, RecipeStep.size(step) - lane * Long.BYTES);
      int source = RecipeStep.target(step) + lane;
      long before = memory.read(0, at, size);
      memory.write(ShadowMemory.TAGS, at, size, registers.tag(source));
      memory.write(ShadowMemory.VALUES, at, size, slots[source]);
      memory.write(0, at, size, wrong ? before & bytesWith(before, ShadowMemory.FREED) : 0);
      if (!wrong) {
        memory.markUndefined(at, size, undefined[source], registers.births[source]);
      }
    }
  }

  /** What a mask lets through counts as defined. */
  private void masked(ShadowBlock translation, long step, long constant) {
    int size = 1 << RecipeStep.scale(step);
    long address = slots[RecipeStep.a(step)] + constant;
    long alone =
        RecipeStep.of(RecipeStep.kind(step), 0, RecipeStep.a(step), RecipeStep.ZERO, 0, Long.SIZE);
    for (int element = 0; element < RecipeStep.size(step) / size; element++) {
      long at = address + (long) element * size;
      if ((slots[RecipeStep.b(step)] >>> element & 1) != 0
          && !judge(translation, alone, at, size, null)
          && RecipeStep.kind(step) == RecipeStep.WRITE_MASKED) {
        ShadowMemory memory = shadow.memory();
        memory.define(at, size);
        int offset = element * size;
        memory.write(
            ShadowMemory.VALUES,
            at,
            Math.min(size, Long.BYTES),
            slots[RecipeStep.target(step) + offset / Long.BYTES] >>> (offset * Byte.SIZE));
      }
    }
  }

  /** Whether an access is an error. */
  private boolean judge(
      ShadowBlock translation, long step, long address, int size, @Nullable Note note) {
    int a = RecipeStep.a(step);
    int b = RecipeStep.b(step);
    if (translation.scrutiny == ShadowBlock.Scrutiny.NONE) {
      return false;
    }
    boolean unsetBase = require(translation, a, -1, ShadowListener.Use.ADDRESS);
    boolean unsetIndex =
        require(translation, b, -1L >>> RecipeStep.scale(step), ShadowListener.Use.ADDRESS);
    if (unsetBase || unsetIndex) {
      return true;
    }
    boolean direct = note instanceof Note.OfLocal || note instanceof Note.OfGlobal;
    int pointer = registers.tag(a) != 0 || registers.tag(b) == 0 ? a : b;
    boolean write =
        RecipeStep.kind(step) == RecipeStep.STORE
            || RecipeStep.kind(step) == RecipeStep.WRITE_MASKED;
    var verdict =
        listener.access(
            new ShadowListener.Reach(
                address,
                size,
                write,
                tagOfAddress(step, note),
                pointer,
                note instanceof Note.OfGlobal || b != RecipeStep.ZERO,
                direct));
    if (verdict == ShadowListener.Verdict.UNSURE) {
      registers.setTag(pointer, registers.tag(pointer) * Tags.SCRAMBLER);
    }
    return verdict == ShadowListener.Verdict.ERROR;
  }

  private long tagOfAddress(long step, @Nullable Note note) {
    int a = RecipeStep.a(step);
    long index = registers.tag(RecipeStep.b(step)) << RecipeStep.scale(step);
    if (note instanceof Note.OfLocal(long key, long returnSlotAt)) {
      return (frameId(slots[a] + returnSlotAt) << Integer.SIZE) + key + index;
    }
    return registers.tag(a) + index + (note instanceof Note.OfGlobal(long tag) ? tag : 0);
  }

  private long frameId(long returnSlot) {
    long id = shadow.memory().tag(returnSlot, Integer.BYTES);
    if (id == 0) {
      slots[ShadowSlots.FRAME_SERIAL] =
          Integer.toUnsignedLong(
              (int) slots[ShadowSlots.FRAME_SERIAL] + ShadowRoutines.SERIAL_STEP);
      id =
          slots[ShadowSlots.FRAME_SERIAL] | (returnSlot / Long.BYTES & (VariableTable.ID_MARK - 1));
      shadow.memory().write(ShadowMemory.TAGS, returnSlot, Integer.BYTES, id);
    }
    return id;
  }

  private void checkTransfer(ShadowBlock translation, int instruction) {
    DecodedInstruction decoded = translation.decoded(instruction);
    switch (decoded == null ? Control.NEXT : decoded.lifted().control()) {
      case Control.Branch branch
          when Definedness.isUndefined(branch.condition(), undefined[Register.RFLAGS]) ->
          require(translation, Register.RFLAGS, -1, ShadowListener.Use.BRANCH);
      case Control.IndirectJump(Value.Lane target) ->
          require(translation, target.register().number(), -1, ShadowListener.Use.JUMP);
      case Control.IndirectCall(Value.Lane target) ->
          require(translation, target.register().number(), -1, ShadowListener.Use.JUMP);
      default -> {}
    }
  }

  /**
   * Reports a slot, and returns true, if some of its bits are undefined. From then on they are not.
   */
  private boolean require(ShadowBlock translation, int slot, long bits, ShadowListener.Use use) {
    Birth birth = registers.birthOf(slot, bits);
    if (birth == null) {
      return false;
    }
    registers.define(slot);
    if (translation.scrutiny != ShadowBlock.Scrutiny.NONE) {
      listener.usesUndefined(use, birth);
    }
    return true;
  }

  /** A mask of the bytes whose states have a bit. */
  static long bytesWith(long states, int bit) {
    return (states >>> Integer.numberOfTrailingZeros(bit) & ShadowMemory.EACH_BYTE) * 0xff;
  }
}
