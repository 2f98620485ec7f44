package dev.copal.instrument;

import static dev.copal.trace.model.Register.RAX;
import static dev.copal.trace.model.Register.RCX;
import static dev.copal.trace.model.Register.RSP;
import static dev.copal.trace.replay.jit.RecipeRoutines.ADD;
import static dev.copal.trace.replay.jit.RecipeRoutines.COMPARE;
import static dev.copal.trace.replay.jit.RecipeRoutines.SHIFT_LEFT;
import static dev.copal.trace.replay.jit.RecipeRoutines.SHIFT_RIGHT;
import static dev.copal.trace.replay.jit.RecipeRoutines.SUBTRACT;
import static dev.copal.trace.replay.jit.RecipeRoutines.TEST;
import static dev.copal.trace.replay.jit.RecipeRoutines.XOR;
import static dev.copal.trace.replay.jit.RecipeRoutines.shift;

import dev.copal.trace.replay.jit.Operand;
import java.util.List;

/**
 * Code at a function's entry that lets a call pass if its context is a known one. It finds the
 * return address in a hash table, and then for each input walks a list of rules until one accepts
 * the value. The tracer only adds to these, a word at a time, so the test needs no lock.
 *
 * <pre>
 * a site   | return address | its first input's first rule |
 * a rule   | low | span | first | fixed | another for this input, or 0 | the next input's first |
 * </pre>
 *
 * A rule accepts a value if that minus {@code low} is at most {@code span}, and has the bits of
 * {@code first} wherever {@code fixed} has ones.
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
  public static final int ANOTHER = 4;
  public static final int NEXT = 5;
  public static final int RULE_WORDS = 6;

  static final int MOST_BYTES = 96 + 72 * (6 + FunctionInputs.MOST_GLOBALS);
  private static final int MIXER = 0x9e3779b1;

  /** Where the search for a return address starts. */
  public static int firstSite(long returnAddress) {
    return ((int) returnAddress * MIXER) >>> (Integer.SIZE - SITE_BITS);
  }

  /** It starts with rax and rcx saved as a {@link Trampoline} saves them. */
  byte[] code(long address, long known, long unknown) {
    Assembler code = new Assembler();
    Operand returnAddress = Operand.at(RSP, 0);
    code.start(address);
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
    inputs.forEach(input -> test(code, input, unknown));
    code.jump(known);
    return code.toArray();
  }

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
    code.load(RCX, word(NEXT));
  }

  private static void load(Assembler code, FunctionInputs.Input input) {
    switch (input) {
      case FunctionInputs.Global(long address, int size) -> {
        code.move(RAX, address);
        code.load(RAX, Operand.at(RAX, 0), size);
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
