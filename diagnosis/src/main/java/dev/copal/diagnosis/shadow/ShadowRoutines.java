package dev.copal.diagnosis.shadow;

import static dev.copal.trace.model.Register.R8;
import static dev.copal.trace.model.Register.RAX;
import static dev.copal.trace.model.Register.RCX;
import static dev.copal.trace.model.Register.RDX;
import static dev.copal.trace.model.Register.RSP;
import static dev.copal.trace.replay.jit.RecipeRoutines.ABOVE_OR_EQUAL;
import static dev.copal.trace.replay.jit.RecipeRoutines.ADD;
import static dev.copal.trace.replay.jit.RecipeRoutines.AND;
import static dev.copal.trace.replay.jit.RecipeRoutines.COMPARE;
import static dev.copal.trace.replay.jit.RecipeRoutines.OR;
import static dev.copal.trace.replay.jit.RecipeRoutines.SHIFT_LEFT;
import static dev.copal.trace.replay.jit.RecipeRoutines.SHIFT_RIGHT;
import static dev.copal.trace.replay.jit.RecipeRoutines.SUBTRACT;
import static dev.copal.trace.replay.jit.RecipeRoutines.TEST;
import static dev.copal.trace.replay.jit.RecipeRoutines.XOR;
import static dev.copal.trace.replay.jit.RecipeRoutines.shift;
import static dev.copal.trace.replay.jit.RecipeRoutines.slot;

import dev.copal.trace.replay.jit.CodeBuffer;
import dev.copal.trace.replay.jit.ExecutableMemory;
import dev.copal.trace.replay.jit.Operand;
import java.util.List;

/**
 * The routines that instrumented code calls through {@link ShadowSlots#ROUTINES}. Each takes an
 * address in rax, and clears the zero flag if the interpreter has to take over.
 */
final class ShadowRoutines {
  /**
   * Given an access's size less one in rdx, it leaves the address of its states in rcx. It keeps
   * rax and r8.
   */
  static final int LOCATE = 0;

  /** Likewise, once it has checked the access against the tag in r8. */
  static final int CHECK = 1;

  /** Given the place of a return address, it leaves the upper half of a local's tag in r8. */
  static final int FRAME_ID = 2;

  /**
   * Makes a range fresh. Its size less one is in r8, and the size is a multiple of {@link
   * #FILL_BYTES}.
   */
  static final int MAKE_FRESH = 3;

  static final int FILL_BYTES = 32;
  static final int SERIAL_STEP = 2 * VariableTable.ID_MARK;

  private static final int LESS = 12;
  private static final int NOT_SIGN = 9;
  private static final int MOVE = 0x8b;
  private static final int LOAD_VECTOR = 0x0f10;
  private static final int STORE_VECTOR = 0x0f11;
  private static final int WITH_CONSTANT = 0x81;

  private final CodeBuffer code = new CodeBuffer();

  private final long locate;

  static void write(ExecutableMemory memory, long[] slots) {
    var _ = memory.append(new ShadowRoutines(memory, slots).code.toArray());
  }

  private ShadowRoutines(ExecutableMemory memory, long[] slots) {
    code.start(memory.next());
    locate = code.address();
    slots[ShadowSlots.ROUTINES + LOCATE] = locate;
    locate();
    slots[ShadowSlots.ROUTINES + CHECK] = code.address();
    check();
    slots[ShadowSlots.ROUTINES + FRAME_ID] = code.address();
    frameId();
    slots[ShadowSlots.ROUTINES + MAKE_FRESH] = code.address();
    makeFresh();
  }

  /** An access that leaves its chunk finds the wrong number in the cache. */
  private void locate() {
    code.withRegisters(ADD, true, RDX, RAX);
    shift(code, SHIFT_RIGHT, RDX, ShadowMemory.CHUNK_BITS);
    code.withRegisters(MOVE, false, RCX, RAX);
    shift(code, SHIFT_RIGHT, RCX, ShadowMemory.CHUNK_BITS);
    code.withOperand(COMPARE, true, RDX, line(ShadowSlots.CACHED_CHUNKS), 0);
    code.load(RCX, line(ShadowSlots.CACHED_DISTANCES));
    code.loadAddress(RCX, Operand.indexed(RCX, RAX, 0, 0));
    code.returnToCaller();
  }

  private void check() {
    code.withRegisters(MOVE, false, RCX, R8);
    code.withOperand(AND, false, RCX, slot(ShadowSlots.BLOCK_MASK), 0);
    shift(code, SHIFT_LEFT, RCX, HeapBlocks.ROW_BITS);
    code.withOperand(ADD, true, RCX, slot(ShadowSlots.BLOCKS), 0);
    code.withOperand(COMPARE, true, R8, Operand.at(RCX, 0), 0);
    int noBlock = code.jumpLaterIf(CodeBuffer.NOT_EQUAL);
    long bounds = code.address();
    code.withRegisters(MOVE, true, R8, RAX);
    code.withOperand(SUBTRACT, true, R8, Operand.at(RCX, HeapBlocks.START), 0);
    code.withOperand(COMPARE, true, R8, Operand.at(RCX, HeapBlocks.LIMIT), 0);
    int startsOutside = code.jumpLaterIf(ABOVE_OR_EQUAL);
    code.withRegisters(ADD, true, R8, RDX);
    code.withOperand(COMPARE, true, R8, Operand.at(RCX, HeapBlocks.LIMIT), 0);
    int endsOutside = code.jumpLaterIf(ABOVE_OR_EQUAL);
    locate();
    code.land(startsOutside);
    code.land(endsOutside);
    fail();

    code.land(noBlock);
    code.withRegisters(MOVE, false, RCX, R8);
    withConstant(AND, RCX, VariableTable.ROWS - 1);
    shift(code, SHIFT_LEFT, RCX, VariableTable.ROW_BITS);
    code.withOperand(ADD, true, RCX, slot(ShadowSlots.VARIABLES), 0);
    code.withOperand(COMPARE, true, R8, Operand.at(RCX, 0), 0);
    code.jumpIf(CodeBuffer.EQUAL, bounds);
    code.withOperand(COMPARE, false, R8, Operand.at(RCX, VariableTable.KEY), 0);
    int isLocal = code.jumpLaterIf(CodeBuffer.EQUAL);
    locate();
    code.land(isLocal);
    checkLocal();
  }

  private void checkLocal() {
    code.push(RDX);
    code.push(RAX);
    shift(code, SHIFT_RIGHT, R8, Integer.SIZE);
    code.loadAddress(RDX, Operand.indexed(Operand.NONE, R8, 3, 0));
    code.withRegisters(SUBTRACT, true, RDX, RAX);
    withConstant(AND, RDX, (int) VariableTable.DEEPEST - 1);
    code.withOperand(COMPARE, true, RDX, Operand.at(RCX, HeapBlocks.START), 0);
    int below = code.jumpLaterIf(CodeBuffer.ABOVE);
    code.withRegisters(ADD, true, RAX, RDX);
    code.withOperand(SUBTRACT, true, RDX, Operand.at(RSP, Long.BYTES), 0);
    code.withOperand(COMPARE, true, RDX, Operand.at(RCX, HeapBlocks.LIMIT), 0);
    int above = code.jumpLaterIf(LESS);
    int uncached = locateReturnSlot();
    code.withOperand(COMPARE, false, R8, Operand.at(RCX, ShadowMemory.TAGS), 0);
    int returned = code.jumpLaterIf(CodeBuffer.NOT_EQUAL);
    code.pop(RAX);
    code.pop(RDX);
    locate();
    List.of(below, above, uncached, returned).forEach(code::land);
    code.pop(RAX);
    code.pop(RDX);
    fail();
  }

  private void frameId() {
    int uncached = locateReturnSlot();
    code.load(R8, Operand.at(RCX, ShadowMemory.TAGS), Integer.BYTES);
    code.withRegisters(TEST, false, R8, R8);
    int known = code.jumpLaterIf(CodeBuffer.NOT_EQUAL);
    code.load(R8, slot(ShadowSlots.FRAME_SERIAL));
    withConstant(ADD, R8, SERIAL_STEP);
    code.store(slot(ShadowSlots.FRAME_SERIAL), R8);
    shift(code, SHIFT_RIGHT, RAX, 3);
    withConstant(AND, RAX, VariableTable.ID_MARK - 1);
    code.withRegisters(OR, false, R8, RAX);
    code.store(Operand.at(RCX, ShadowMemory.TAGS), R8, Integer.BYTES);
    code.land(known);
    shift(code, SHIFT_LEFT, R8, Integer.SIZE);
    code.withRegisters(XOR, false, RAX, RAX);
    code.land(uncached);
    code.returnToCaller();
  }

  private void makeFresh() {
    code.withRegisters(MOVE, false, RDX, R8);
    code.call(locate);
    int uncached = code.jumpLaterIf(CodeBuffer.NOT_EQUAL);
    code.withOperand(LOAD_VECTOR, false, 0, slot(ShadowSlots.FRESH_STATES), 0);
    long loop = code.address();
    code.withOperand(STORE_VECTOR, false, 0, Operand.indexed(RCX, R8, 0, 1 - FILL_BYTES), 0);
    code.withOperand(STORE_VECTOR, false, 0, Operand.indexed(RCX, R8, 0, 1 - FILL_BYTES / 2), 0);
    withConstant(SUBTRACT, R8, FILL_BYTES);
    code.jumpIf(NOT_SIGN, loop);
    code.withRegisters(XOR, false, RDX, RDX);
    code.land(uncached);
    code.returnToCaller();
  }

  /** Returns the jump that is taken if its chunk is not in the cache. */
  private int locateReturnSlot() {
    code.move(RDX, Long.BYTES - 1);
    code.call(locate);
    return code.jumpLaterIf(CodeBuffer.NOT_EQUAL);
  }

  private void fail() {
    withConstant(OR, RCX, 1);
    code.returnToCaller();
  }

  /** On 32 bits. The operation's number is in the upper bits of its opcode. */
  private void withConstant(int opcode, int register, int constant) {
    code.withRegisters(WITH_CONSTANT, false, opcode >> 3, register);
    code.put32(constant);
  }

  private static Operand line(int firstSlot) {
    return Operand.indexed(slot(0).base(), RCX, 3, slot(firstSlot).displacement());
  }
}
