package dev.copal.instrument;

import static dev.copal.trace.model.Register.R10;
import static dev.copal.trace.model.Register.R11;
import static dev.copal.trace.model.Register.R8;
import static dev.copal.trace.model.Register.R9;
import static dev.copal.trace.model.Register.RAX;
import static dev.copal.trace.model.Register.RCX;
import static dev.copal.trace.model.Register.RDI;
import static dev.copal.trace.model.Register.RDX;
import static dev.copal.trace.model.Register.RSI;
import static dev.copal.trace.model.Register.RSP;
import static dev.copal.trace.replay.jit.RecipeRoutines.ABOVE_OR_EQUAL;
import static dev.copal.trace.replay.jit.RecipeRoutines.ADD;
import static dev.copal.trace.replay.jit.RecipeRoutines.AND;
import static dev.copal.trace.replay.jit.RecipeRoutines.COMPARE;
import static dev.copal.trace.replay.jit.RecipeRoutines.OR;
import static dev.copal.trace.replay.jit.RecipeRoutines.TEST;

import dev.copal.trace.replay.jit.Operand;
import java.util.ArrayList;
import java.util.List;

/**
 * System calls that translated code makes and logs by itself, since two ptrace stops cost a hundred
 * times what such a call does. The tracer lists the calls that cannot block and that write only at
 * their second argument. Each of those gets a record, with the bytes that it wrote.
 *
 * <pre>
 * a permit   | number | mask of the first argument | its value | bytes written | mask of r8 and r10 |
 * a record   | bytes | leave code | log pointer | count | rflags | rax | six arguments | result |
 *            | time stamp before | after | the bytes, padded to a word ...
 * </pre>
 */
public final class QuickCalls {
  public static final int PERMIT_WORDS = 5;
  public static final int MOST_PERMITS = 16;

  /** As a permit's number: the list ends here. */
  public static final long END = -1;

  /** As its bytes: as many as the call returns, and at most its third argument. */
  public static final long AS_RETURNED = -1;

  /** The words of a record. */
  public static final int BYTES = 0;

  public static final int LEAVE_CODE = 1;
  public static final int LOG_POSITION = 2;
  public static final int COUNT = 3;
  public static final int FLAGS = 4;
  public static final int NUMBER = 5;
  public static final int ARGUMENTS = 6;
  public static final int RESULT = ARGUMENTS + 6;
  public static final int STARTED = RESULT + 1;
  public static final int ENDED = STARTED + 1;
  public static final int HEADER_WORDS = ENDED + 1;

  private static final int MASK = 1;
  private static final int VALUE = 2;
  private static final int PERMITTED_BYTES = 3;
  private static final int MUST_BE_ZERO = 4;
  private static final int[] ARGUMENT_REGISTERS = {RDI, RSI, RDX, R10, R8, R9};
  private static final int NEGATIVE = 8;
  private static final int NOT_NEGATIVE = 9;
  private static final int MOVE_IF_NEGATIVE = 0x0f48;
  private static final Operand POINTER = Operand.slot(Layout.CALL_POINTER);
  private static final Operand OVER = Operand.slot(Layout.QUICK_OVER);

  private QuickCalls() {}

  /** Emits a {@code syscall} instruction's block, up to its jump to the next. */
  static void emitCall(Assembler code, int number, long nextPc) {
    code.storeConstant(Operand.slot(Layout.LEAVE_CODE), CacheExit.code(CacheExit.ASSIST, number));
    code.store(Operand.slot(Layout.spill(RCX)), RCX);
    code.store(Operand.slot(Layout.spill(R11)), R11);
    long after = code.address() + 7 + 7 + Assembler.JUMP_BYTES;
    code.loadAddress(RCX, Operand.slot(after));
    code.store(Operand.slot(Layout.AFTER_CALL), RCX);
    code.jump(Routines.QUICK_CALL);
    code.move(RCX, nextPc);
  }

  /**
   * The call will overwrite rcx and r11 anyway, and they are spilled in case it is not made here.
   */
  static void emitRoutine(Assembler code) {
    code.load(RCX, Operand.slot(Layout.QUICK));
    code.bytes(0xe3, 2, 0xeb, Assembler.JUMP_BYTES); // jrcxz to the jump; otherwise over it
    code.jump(Routines.LEAVE_SPILLED);
    code.store(Operand.slot(Layout.spill(RSP)), RSP);
    code.loadAddress(RSP, Operand.slot(Layout.STACK_TOP));
    code.pushFlags();
    List<Integer> refused = findPermit(code);
    call(code);
    keepOutput(code);
    code.applyConstant(COMPARE, OVER, 0);
    int over = code.jumpLaterIf(Assembler.NOT_EQUAL);
    backToGuestStack(code);
    code.jumpThrough(Operand.slot(Layout.AFTER_CALL));
    code.land(over);
    code.storeConstant(Operand.slot(Layout.LEFT_AFTER_CALL), 1);
    code.store(Operand.slot(Layout.spill(R11)), R11);
    refused.forEach(code::land);
    backToGuestStack(code);
    code.jump(Routines.LEAVE_SPILLED);
  }

  /** Leaves the call's permit in r11. Returns the jumps taken if it has none, or would not fit. */
  private static List<Integer> findPermit(Assembler code) {
    List<Integer> refused = new ArrayList<>();
    code.applyConstant(COMPARE, OVER, 0);
    refused.add(code.jumpLaterIf(Assembler.NOT_EQUAL));
    code.loadAddress(R11, Operand.slot(Layout.PERMITS - PERMIT_WORDS * Long.BYTES));
    long next = code.address();
    code.applyConstant(ADD, true, R11, PERMIT_WORDS * Long.BYTES);
    code.applyConstant(COMPARE, word(0), 0);
    refused.add(code.jumpLaterIf(NEGATIVE));
    code.apply(COMPARE, RAX, word(0));
    code.jumpIf(Assembler.NOT_EQUAL, next);
    code.copyRegister(RCX, RDI);
    code.apply(AND, RCX, word(MASK));
    code.apply(COMPARE, RCX, word(VALUE));
    code.jumpIf(Assembler.NOT_EQUAL, next);
    code.copyRegister(RCX, R8);
    code.withRegisters(OR, true, RCX, R10);
    code.apply(AND, RCX, word(MUST_BE_ZERO));
    refused.add(code.jumpLaterIf(Assembler.NOT_EQUAL));
    code.load(RCX, word(PERMITTED_BYTES));
    code.withRegisters(TEST, true, RCX, RCX);
    code.withRegisters(MOVE_IF_NEGATIVE, true, RCX, RDX);
    code.applyConstant(COMPARE, true, RCX, Layout.CALL_BYTES);
    refused.add(code.jumpLaterIf(ABOVE_OR_EQUAL));
    code.apply(ADD, RCX, POINTER);
    code.push(RAX);
    code.loadAddress(
        RAX, Operand.slot(Layout.CALLS + Layout.CALL_BYTES - (HEADER_WORDS + 1) * Long.BYTES));
    code.withRegisters(COMPARE, true, RCX, RAX);
    code.pop(RAX);
    refused.add(code.jumpLaterIf(ABOVE_OR_EQUAL));
    return refused;
  }

  /** Fills in the record's header, which r11 then points to. */
  private static void call(Assembler code) {
    code.load(RCX, word(PERMITTED_BYTES));
    code.load(R11, POINTER);
    code.store(word(BYTES), RCX);
    copy(code, Operand.slot(Layout.LEAVE_CODE), LEAVE_CODE);
    copy(code, Operand.slot(Layout.LOG_POINTER), LOG_POSITION);
    copy(code, Operand.slot(Layout.COUNT), COUNT);
    copy(code, Operand.at(RSP, 0), FLAGS);
    code.store(word(NUMBER), RAX);
    for (int i = 0; i < ARGUMENT_REGISTERS.length; i++) {
      code.store(word(ARGUMENTS + i), ARGUMENT_REGISTERS[i]);
    }
    stampTime(code, STARTED);
    code.load(RAX, word(NUMBER));
    code.bytes(0x0f, 0x05);
    code.load(R11, POINTER);
    code.store(word(RESULT), RAX);
    stampTime(code, ENDED);
    code.load(RAX, word(RESULT));
  }

  /** Closes the record. After an error the thread leaves, and the tracer sees what was written. */
  private static void keepOutput(Assembler code) {
    code.load(RCX, word(BYTES));
    code.withRegisters(TEST, true, RCX, RCX);
    code.withRegisters(MOVE_IF_NEGATIVE, true, RCX, RAX);
    code.withRegisters(TEST, true, RAX, RAX);
    int succeeded = code.jumpLaterIf(NOT_NEGATIVE);
    code.move(RCX, 0);
    code.storeConstant(OVER, 1);
    code.land(succeeded);
    code.store(word(BYTES), RCX);
    code.loadAddress(RDI, word(HEADER_WORDS));
    code.bytes(0xfc, 0xf3, 0xa4); // cld; rep movsb
    code.applyConstant(ADD, true, RDI, Long.BYTES - 1);
    code.applyConstant(AND, true, RDI, -Long.BYTES);
    code.store(POINTER, RDI);
    code.load(RDI, word(ARGUMENTS));
    code.load(RSI, word(ARGUMENTS + 1));
    code.load(R11, word(FLAGS));
  }

  private static void stampTime(Assembler code, int index) {
    code.bytes(0x0f, 0x31); // rdtsc
    code.store(word(index), RAX, Integer.BYTES);
    code.store(word(index).plus(Integer.BYTES), RDX, Integer.BYTES);
    code.load(RDX, word(ARGUMENTS + 2));
  }

  private static void copy(Assembler code, Operand from, int index) {
    code.load(RCX, from);
    code.store(word(index), RCX);
  }

  private static void backToGuestStack(Assembler code) {
    code.popFlags();
    code.load(RSP, Operand.slot(Layout.spill(RSP)));
  }

  private static Operand word(int index) {
    return Operand.at(R11, (long) index * Long.BYTES);
  }
}
