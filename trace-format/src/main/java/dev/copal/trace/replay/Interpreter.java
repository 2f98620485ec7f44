package dev.copal.trace.replay;

import static dev.copal.trace.replay.Effects.LONGS;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.Flags;
import dev.copal.trace.model.Register;
import java.util.Arrays;

/** What each {@link RecipeStep} does to a {@link Machine}, one run at a time. */
public final class Interpreter {
  private final Machine machine;

  /** In the run in progress: the next step's first word, and how many sites came before it. */
  private int position;

  private int sitesTaken;
  private boolean insideRun;

  Interpreter(Machine machine) {
    this.machine = machine;
  }

  void reset() {
    position = 0;
    sitesTaken = 0;
    insideRun = false;
  }

  boolean isInsideRun() {
    return insideRun;
  }

  /** Goes on with a run until an instruction, or to its end if it has no such instruction. */
  void execute(int endInstruction) {
    int block = machine.runs[machine.run];
    Recipe recipe = machine.recipes[block];
    long origin = origin();
    long[] steps = recipe.steps;
    for (;
        position < steps.length && RecipeStep.instruction(steps[position]) < endInstruction;
        position += 2) {
      step(steps[position], steps[position + 1], origin);
    }
    insideRun = true;
    if (endInstruction >= Block.MOST_INSTRUCTIONS) {

      machine.run++;
      reset();
    }
  }

  void executeStep(long step, long constant, int sitesBefore) {
    sitesTaken = sitesBefore;
    step(step, constant, origin());
    sitesTaken = 0;
  }

  /** The part of a row's first word that says which run made it. */
  private long origin() {
    return (long) machine.runTicks[machine.run] << Effects.TICK_AT
        | (long) machine.runs[machine.run] << Effects.BLOCK_AT;
  }

  /** The part of a step's rows that does not depend on the run. A masked access adds its sizes. */
  public static int describe(long step) {
    int kind = RecipeStep.kind(step);
    int size =
        switch (kind) {
          case RecipeStep.WROTE, RecipeStep.WROTE_IF_CHANGED ->
              Register.at(RecipeStep.target(step)).size();
          case RecipeStep.READ_MASKED, RecipeStep.WRITE_MASKED -> 0;
          default -> RecipeStep.size(step);
        };
    return Effects.describe(
        RecipeStep.instruction(step),
        size,
        kind != RecipeStep.LOAD && kind != RecipeStep.READ_MASKED);
  }

  private void step(long step, long constant, long origin) {
    long[] slots = machine.slots;
    int target = RecipeStep.target(step);
    long a = slots[RecipeStep.a(step)];
    long b = slots[RecipeStep.b(step)];
    switch (RecipeStep.kind(step)) {
      case RecipeStep.OBSERVE -> slots[target] = next(machine.surprises.sites[site() + 1]);
      case RecipeStep.LOAD, RecipeStep.STORE ->
          access(step, origin + describe(step), a + (b << RecipeStep.scale(step)) + constant);
      case RecipeStep.READ_MASKED, RecipeStep.WRITE_MASKED ->
          reportEnabled(step, origin + describe(step), a + constant, b);
      case RecipeStep.WROTE, RecipeStep.WROTE_IF_CHANGED ->
          report(target, origin + describe(step), RecipeStep.kind(step) == RecipeStep.WROTE);
      case RecipeStep.FLAGS_OF_SUM, RecipeStep.FLAGS_OF_DIFFERENCE, RecipeStep.FLAGS_OF_RESULT ->
          slots[Register.RFLAGS] =
              (slots[Register.RFLAGS] & ~Flags.ARITHMETIC) | flags(step, a, b + constant);
      case RecipeStep.SELECT ->
          slots[target] = (slots[(int) constant] != 0 ? a : b) & RecipeStep.mask(step);
      default -> slots[target] = compute(step, a, b, constant) & RecipeStep.mask(step);
    }
  }

  /** The result of a step that only computes, before it is cut to its width. Not for a SELECT. */
  public static long compute(long step, long a, long b, long constant) {
    long right = b + constant;
    return switch (RecipeStep.kind(step)) {
      case RecipeStep.SUM -> a + (b << RecipeStep.scale(step)) + constant;
      case RecipeStep.SUBTRACT -> a - right;
      case RecipeStep.AND -> a & right;
      case RecipeStep.OR -> a | right;
      case RecipeStep.XOR -> a ^ right;
      case RecipeStep.MULTIPLY -> a * right;
      case RecipeStep.MULTIPLY_HIGH -> Math.unsignedMultiplyHigh(a, right);
      case RecipeStep.MULTIPLY_HIGH_SIGNED -> Math.multiplyHigh(a, right);
      case RecipeStep.SHIFT_LEFT -> a << right;
      case RecipeStep.SHIFT_RIGHT -> a >>> right;
      case RecipeStep.SHIFT_RIGHT_SIGNED -> a >> right;
      case RecipeStep.ROTATE_LEFT ->
          rotate(a & RecipeStep.mask(step), right, RecipeStep.bits(step));
      case RecipeStep.SIGN_EXTEND -> (a << -RecipeStep.scale(step)) >> -RecipeStep.scale(step);
      case RecipeStep.MERGE -> (a & ~constant) | ((b << RecipeStep.scale(step)) & constant);

      default -> throw new IllegalArgumentException("an unknown step");
    };
  }

  private static long rotate(long value, long count, int bits) {
    int left = (int) count & (bits - 1);
    return value << left | value >>> (bits - left);
  }

  private static long flags(long step, long a, long b) {
    int shift = RecipeStep.dropped(step);
    return switch (RecipeStep.kind(step)) {
      case RecipeStep.FLAGS_OF_SUM -> Flags.ofSum(a << shift, b << shift, shift);
      case RecipeStep.FLAGS_OF_DIFFERENCE -> Flags.ofDifference(a << shift, b << shift, shift);
      default -> Flags.ofResult(a << shift, shift);
    };
  }

  /** The first word of the next site. */
  private int site() {
    return (int) machine.links[2 * machine.runs[machine.run] + 1] + Surprises.WORDS * sitesTaken;
  }

  /** The next logged value. */
  private long next(long predicted) {
    long value = machine.surprises.decode(site(), predicted);
    sitesTaken++;
    return value;
  }

  private void access(long step, long description, long address) {
    long[] slots = machine.slots;
    for (int done = 0, slot = RecipeStep.target(step);
        done < RecipeStep.size(step);
        done += Long.BYTES, slot++) {
      long mask = -1L >>> (Byte.SIZE * Math.max(0, done + Long.BYTES - RecipeStep.size(step)));
      int cell = (int) (address + done) & Machine.SHADOW_MASK;
      long remembered = (long) LONGS.get(machine.shadow, cell);
      if (RecipeStep.kind(step) == RecipeStep.LOAD) {
        slots[slot] = next(remembered & mask);
      }
      LONGS.set(machine.shadow, cell, (remembered & ~mask) | (slots[slot] & mask));
    }
    machine.accesses.add(description, address, slots, RecipeStep.target(step), 0);
  }

  private void reportEnabled(long step, long description, long address, long mask) {
    int scale = RecipeStep.scale(step);
    long left = mask & (-1L >>> -(RecipeStep.size(step) >> scale));
    while (left != 0) {
      int first = Long.numberOfTrailingZeros(left);
      int count = Long.numberOfTrailingZeros(~(left >>> first));
      long row = description + ((long) count << scale << Effects.SIZE_AT);
      machine.accesses.add(
          row,
          address + ((long) first << scale),
          machine.slots,
          RecipeStep.target(step),
          first << scale);
      left &= left + (1L << first);
    }
  }

  private void report(int slot, long description, boolean always) {
    long[] slots = machine.slots;
    int lanes = Register.at(slot).slots();
    int reported = Machine.REPORTED + slot;
    if (always || !Arrays.equals(slots, reported, reported + lanes, slots, slot, slot + lanes)) {
      System.arraycopy(slots, slot, slots, reported, lanes);
      machine.registerWrites.add(description, slot, slots, slot, 0);
    }
  }
}
