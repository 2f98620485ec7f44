package dev.copal.instrument;

import static dev.copal.trace.model.Register.RAX;
import static dev.copal.trace.model.Register.RCX;
import static dev.copal.trace.model.Register.RSP;
import static dev.copal.trace.replay.jit.RecipeRoutines.ADD;
import static dev.copal.trace.replay.jit.RecipeRoutines.AND;
import static dev.copal.trace.replay.jit.RecipeRoutines.COMPARE;
import static dev.copal.trace.replay.jit.RecipeRoutines.SHIFT_LEFT;
import static dev.copal.trace.replay.jit.RecipeRoutines.SHIFT_RIGHT;
import static dev.copal.trace.replay.jit.RecipeRoutines.SUBTRACT;
import static dev.copal.trace.replay.jit.RecipeRoutines.TEST;
import static dev.copal.trace.replay.jit.RecipeRoutines.XOR;
import static dev.copal.trace.replay.jit.RecipeRoutines.shift;

import dev.copal.trace.replay.jit.Operand;
import java.util.List;
import java.util.stream.Stream;

/**
 * Code at a function's entry that lets a call pass if its context is a known one. It finds the
 * return address in a hash table, and then for each input walks a list of rules until one accepts
 * the value. The tracer only adds to these, a word at a time, so the test needs no lock.
 *
 * <pre>
 * a site   | return address | its first input's first rule |
 * a rule   | low | span | first | fixed | follow | another for this input, or 0 | the next input's first |
 * </pre>
 *
 * A rule accepts a value if that minus {@code low} is at most {@code span}, and has the bits of
 * {@code first} wherever {@code fixed} has ones. A pointer's fields are read only if its rule says
 * {@code follow}, which the tracer sets for memory that it has seen to be readable. If that has
 * gone since, the test faults, and the tracer takes the fault for a stop.
 *
 * @param table where the function's sites are
 */
public record ContextTest(long table, List<FunctionInputs.Input> inputs) {
  public static final int SITE_BITS = 11;
  public static final int SITE_BYTES = 2 * Long.BYTES;

  /** A search does not wrap around, so there are more sites than hashes. The last stays empty. */
  public static final int SITES = (1 << SITE_BITS) + 64;

  /** The words of a rule. */
  public static final int LOW = 0;

  public static final int SPAN = 1;
  public static final int FIRST = 2;
  public static final int FIXED = 3;
  public static final int FOLLOW = 4;
  public static final int ANOTHER = 5;
  public static final int NEXT = 6;
  public static final int RULE_WORDS = 7;

  static final int MOST_BYTES =
      128 + 72 * (6 + FunctionInputs.MOST_GLOBALS) + 104 * FunctionInputs.MOST_FIELDS;
  private static final int MIXER = 0x9e3779b1;

  /** Where the search for a return address starts. */
  public static int firstSite(long returnAddress) {
    return ((int) returnAddress * MIXER) >>> (Integer.SIZE - SITE_BITS);
  }

  public List<FunctionInputs.Field> fieldsOf(FunctionInputs.Input pointer) {
    return inputs.stream()
        .flatMap(
            each -> each instanceof FunctionInputs.Field field ? Stream.of(field) : Stream.empty())
        .filter(field -> field.pointer().equals(pointer))
        .toList();
  }

  /** It starts with rax and rcx saved as a {@link Trampoline} saves them. */
  byte[] code(long address, long known, long unknown) {
    Assembler code = new Assembler();
    Operand returnAddress = Operand.at(RSP, 0);
    code.start(address);
    // Without a tracer nobody would catch a fault.
    code.move(RAX, Trampoline.TRACER);
    code.load(RAX, Operand.at(RAX, 0), Integer.BYTES);
    code.applyConstant(AND, false, RAX, Trampoline.TRACER_DIED);
    code.jumpIf(Assembler.NOT_EQUAL, known);
    code.load(RAX, returnAddress);
    code.multiply(RCX, RAX, MIXER);
    shift(code, SHIFT_RIGHT, RCX, Integer.SIZE - SITE_BITS);
    shift(code, SHIFT_LEFT, RCX, Integer.numberOfTrailingZeros(SITE_BYTES));
    code.move(RAX, table);
    code.withRegisters(ADD, true, RCX, RAX);
    long probe = code.address();
    code.load(RAX, word(0));
    code.withRegisters(TEST, true, RAX, RAX);
    code.jumpIf(Assembler.EQUAL, unknown);
    code.applyConstant(ADD, true, RCX, SITE_BYTES);
    code.apply(COMPARE, RAX, returnAddress);
    code.jumpIf(Assembler.NOT_EQUAL, probe);
    code.load(RCX, word(-1));
    for (FunctionInputs.Input input : inputs) {
      if (!(input instanceof FunctionInputs.Field)) {
        test(code, input, unknown);
        testFields(code, input, unknown);
      }
    }
    code.jump(known);
    return code.toArray();
  }

  /** It starts at the rule that has accepted the pointer, and ends at the next input's first. */
  private void testFields(Assembler code, FunctionInputs.Input pointer, long unknown) {
    List<FunctionInputs.Field> fields = fieldsOf(pointer);
    if (!fields.isEmpty()) {
      code.applyConstant(COMPARE, word(FOLLOW), 0);
      int follow = code.jumpLaterIf(Assembler.NOT_EQUAL);
      fields.forEach(_ -> code.load(RCX, word(NEXT)));
      int done = code.jumpLater();
      code.land(follow);
      for (FunctionInputs.Input field : fields) {
        code.load(RCX, word(NEXT));
        test(code, field, unknown);
      }
      code.land(done);
    }
    code.load(RCX, word(NEXT));
  }

  /** Walks from an input's first rule to the one that accepts it. */
  private static void test(Assembler code, FunctionInputs.Input input, long unknown) {
    long again = code.address();
    load(code, input);
    code.apply(SUBTRACT, RAX, word(LOW));
    code.apply(COMPARE, RAX, word(SPAN));
    int outside = code.jumpLaterIf(Assembler.ABOVE);
    code.apply(XOR, RAX, word(FIRST));
    code.apply(TEST, RAX, word(FIXED));
    int accepted = code.jumpLaterIf(Assembler.EQUAL);
    code.land(outside);
    code.load(RCX, word(ANOTHER));
    code.withRegisters(TEST, true, RCX, RCX);
    code.jumpIf(Assembler.NOT_EQUAL, again);
    code.jump(unknown);
    code.land(accepted);
  }

  private static void load(Assembler code, FunctionInputs.Input input) {
    switch (input) {
      case FunctionInputs.Global(long address, int size) -> {
        code.move(RAX, address);
        code.load(RAX, Operand.at(RAX, 0), size);
      }
      case FunctionInputs.Field(FunctionInputs.Input pointer, int offset, int size) -> {
        load(code, pointer);
        code.load(RAX, Operand.at(RAX, offset), size);
      }
      case FunctionInputs.Argument(int register, int size) -> {
        if (register == RCX) {
          code.load(RAX, Operand.at(RSP, -2L * Long.BYTES), size);
        } else {
          code.copyRegister(RAX, register);
          shift(code, SHIFT_LEFT, RAX, Long.SIZE - size * Byte.SIZE);
          shift(code, SHIFT_RIGHT, RAX, Long.SIZE - size * Byte.SIZE);
        }
      }
    }
  }

  private static Operand word(int index) {
    return Operand.at(RCX, (long) index * Long.BYTES);
  }
}
