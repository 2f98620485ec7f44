package dev.copal.trace.replay;

import dev.copal.trace.store.ByteReader;
import dev.copal.trace.store.ByteWriter;
import java.util.Arrays;

/**
 * A recipe as bytes: the number of steps, then for each its first word and its constant. The word
 * has, in place of its instruction, the distance from the previous step's, so that like
 * instructions give like bytes and compress.
 */
public final class RecipeCodec {
  private static final int MOST_STEPS = 1 << 16;
  private static final long INSTRUCTION_FIELD = RecipeStep.withInstruction(0, 127);

  private RecipeCodec() {}

  public static byte[] pack(long[] steps) {
    ByteWriter out = new ByteWriter(steps.length * 6 + 16);
    out.unsigned(steps.length / 2);
    long previous = 0;
    for (int i = 0; i < steps.length; i += 2) {
      out.unsigned(steps[i] - previous);
      out.signed(steps[i + 1]);
      previous = steps[i] & INSTRUCTION_FIELD;
    }
    return out.toArray();
  }

  public static long[] unpack(byte[] packed, int instructions, boolean detail) {
    ByteReader in = new ByteReader(packed);
    int count = in.count();
    if (count > MOST_STEPS) {
      throw in.malformed("a recipe of " + count + " steps");
    }
    long[] steps = new long[2 * count];
    int size = 0;
    long previous = 0;
    for (int i = 0; i < steps.length; i += 2) {
      long step = in.unsigned() + previous;
      long constant = in.signed();
      previous = step & INSTRUCTION_FIELD;
      if (!RecipeStep.isValid(step, constant) || RecipeStep.instruction(step) >= instructions) {
        throw in.malformed("an unknown step");
      }
      if (detail || (step & RecipeStep.DETAIL) == 0) {
        steps[size++] = step & ~RecipeStep.DETAIL;
        steps[size++] = constant;
      }
    }
    return size == steps.length ? steps : Arrays.copyOf(steps, size);
  }
}
