package dev.copal.writer.encoder;

import static dev.copal.trace.model.Register.RAX;
import static dev.copal.trace.model.Register.RCX;
import static dev.copal.trace.model.Register.RDX;
import static dev.copal.trace.replay.jit.CodeBuffer.EQUAL;
import static dev.copal.trace.replay.jit.CodeBuffer.NOT_EQUAL;
import static dev.copal.trace.replay.jit.RecipeRoutines.ADD;
import static dev.copal.trace.replay.jit.RecipeRoutines.AND;
import static dev.copal.trace.replay.jit.RecipeRoutines.COMPARE;
import static dev.copal.trace.replay.jit.RecipeRoutines.SUBTRACT;
import static dev.copal.trace.replay.jit.RecipeRoutines.TEST;
import static dev.copal.trace.replay.jit.RecipeRoutines.slot;
import static dev.copal.writer.encoder.Frame.KEY;
import static dev.copal.writer.encoder.Frame.MARK;
import static dev.copal.writer.encoder.Frame.TICK;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.Register;
import dev.copal.trace.replay.RecipeStep;
import dev.copal.trace.replay.jit.CodeBuffer;
import dev.copal.trace.replay.jit.Operand;
import dev.copal.trace.store.TransferLog;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/**
 * Makes a segment's {@link TransferLog}. Compiled code adds a mark for each call, return and jump
 * between functions. When a call returns in the ordinary way, it takes back that call's mark and
 * all that came after. So only the calls that are open when something else happens stay, and those
 * that lead to a watched function. A mark is:
 *
 * <pre>
 * | the edge's key | link:32 | tick:32 | rsp | rax, or for a call its return address |
 * </pre>
 *
 * A call's link is the {@link Frame#OPEN_CALL} around it. A key of 0 has three arguments after it.
 */
final class CallMarks {
  static final int WORDS = 4;
  private static final int BYTES = WORDS * Long.BYTES;
  private static final int LINK_AT = Long.BYTES + Integer.BYTES;
  private static final int SP = 2;
  private static final int VALUE = 3;
  private static final int OF_A_JUMP = -1;
  private static final int OF_A_RETURN = -2;
  private static final int[] ARGUMENTS = {Register.RDI, Register.RSI, RDX};

  /** The first mark is never used, so that code can always look at the one before. */
  long[] words = new long[WORDS];

  private final long[] slots;
  private final long[] arguments = new long[TransferLog.ARGUMENTS];
  private TransferLog.Writer log = new TransferLog.Writer();

  CallMarks(long[] slots) {
    this.slots = slots;
    slots[Frame.MARK_AT] = BYTES;
  }

  /** Whether a block leaves rsp at anything but a fixed distance from where it found it. */
  static boolean setsStack(Block block) {
    BitSet relative = new BitSet();
    relative.set(Register.RSP);
    long[] steps = block.steps(false);
    for (int i = 0; i < steps.length; i += 2) {
      long step = steps[i];
      if (RecipeStep.kind(step) <= RecipeStep.LOAD) {
        relative.set(
            RecipeStep.target(step),
            RecipeStep.kind(step) == RecipeStep.SUM
                && RecipeStep.b(step) == RecipeStep.ZERO
                && relative.get(RecipeStep.a(step)));
      }
    }
    return !relative.get(Register.RSP);
  }

  /** Emits what a call's departure does. The return address is in {@link Frame#RETURN_TARGET}. */
  static void emitCall(CodeBuffer code) {
    code.load(RCX, slot(Frame.OPEN_CALL));
    append(code, Frame.RETURN_TARGET);
    code.copyRegister(RCX, MARK);
    code.apply(SUBTRACT, RCX, slot(Frame.MARK_ARRAY));
    code.store(slot(Frame.OPEN_CALL), RCX);
    keepIfWanted(code);
  }

  static void emitReturn(CodeBuffer code) {
    code.load(RCX, slot(Frame.OPEN_CALL));
    code.withRegisters(TEST, true, RCX, RCX);
    int noCall = code.jumpLaterIf(EQUAL);
    code.apply(ADD, RCX, slot(Frame.MARK_ARRAY));
    code.load(RDX, Frame.word(RCX, SP - WORDS));
    code.applyConstant(ADD, true, RDX, Long.BYTES);
    code.apply(COMPARE, RDX, slot(Register.RSP));
    int otherStack = code.jumpLaterIf(NOT_EQUAL);
    code.load(RDX, Frame.word(RCX, VALUE - WORDS));
    code.apply(COMPARE, RDX, slot(Frame.RETURN_TARGET));
    int otherTarget = code.jumpLaterIf(NOT_EQUAL);
    code.loadAddress(MARK, Frame.word(RCX, -WORDS));
    code.load(RCX, Operand.at(MARK, LINK_AT), Integer.BYTES);
    code.store(slot(Frame.OPEN_CALL), RCX);
    code.returnToCaller();
    List.of(noCall, otherStack, otherTarget).forEach(code::land);
    code.move(RCX, OF_A_RETURN);
    append(code, RAX);
    code.storeConstant(slot(Frame.OPEN_CALL), 0);
    keepIfWanted(code);
  }

  static void emitJump(CodeBuffer code) {
    int marked = EdgeTable.jumpIfFlagged(code, EdgeTable.MARKED, NOT_EQUAL);
    int unsure = EdgeTable.jumpIfFlagged(code, EdgeTable.MARKED_UNLESS_REPEATED, NOT_EQUAL);
    code.returnToCaller();
    code.land(unsure);
    code.load(RCX, Operand.at(MARK, LINK_AT - BYTES), Integer.BYTES);
    code.applyConstant(COMPARE, false, RCX, OF_A_JUMP);
    int afterOther = code.jumpLaterIf(NOT_EQUAL);
    code.load(RCX, Frame.word(MARK, SP - WORDS));
    code.apply(COMPARE, RCX, slot(Register.RSP));
    int moved = code.jumpLaterIf(NOT_EQUAL);
    code.returnToCaller();
    List.of(marked, afterOther, moved).forEach(code::land);
    code.move(RCX, OF_A_JUMP);
    append(code, RAX);
    keepIfWanted(code);
  }

  /** The link is in ecx. */
  private static void append(CodeBuffer code, int valueSlot) {
    code.store(Frame.word(MARK, 0), KEY);
    code.store(Frame.word(MARK, 1), TICK, Integer.BYTES);
    code.store(Operand.at(MARK, LINK_AT), RCX, Integer.BYTES);
    code.load(RCX, slot(Register.RSP));
    code.store(Frame.word(MARK, SP), RCX);
    code.load(RCX, slot(valueSlot));
    code.store(Frame.word(MARK, VALUE), RCX);
    code.applyConstant(ADD, true, MARK, BYTES);
  }

  /** With no call open, nothing that is marked so far can be taken back. */
  private static void keepIfWanted(CodeBuffer code) {
    int wanted =
        EdgeTable.jumpIfFlagged(
            code, EdgeTable.WATCHED | EdgeTable.UNSEEN | EdgeTable.SWITCHES, NOT_EQUAL);
    code.returnToCaller();
    code.land(wanted);
    code.storeConstant(slot(Frame.OPEN_CALL), 0);
    code.withOperand(0x80, false, AND >> 3, EdgeTable.FLAGS, 1);
    code.put(~EdgeTable.UNSEEN);
    int unwatched = EdgeTable.jumpIfFlagged(code, EdgeTable.WATCHED, EQUAL);
    code.storeConstant(Frame.word(MARK, 0), 0);
    for (int i = 0; i < ARGUMENTS.length; i++) {
      code.load(RCX, slot(ARGUMENTS[i]));
      code.store(Frame.word(MARK, 1 + i), RCX);
    }
    code.applyConstant(ADD, true, MARK, BYTES);
    code.land(unwatched);
  }

  TransferLog.Listener log() {
    return log;
  }

  /** A thread starts to run, at a block. */
  void start(Block first, boolean watched, int tick) {
    log.transfer(TransferLog.NO_BLOCK, first.id(), tick, slots[Register.RSP], 0);
    if (watched) {
      Arrays.setAll(arguments, i -> slots[ARGUMENTS[i]]);
      log.watched(arguments);
    }
  }

  /** It stops after a block, and so every mark stays. */
  void stop(Block last, int tick) {
    for (int at = WORDS; at < slots[Frame.MARK_AT] / Long.BYTES; at += WORDS) {
      long key = words[at];
      if (key == 0) {
        System.arraycopy(words, at + 1, arguments, 0, arguments.length);
        log.watched(arguments);
      } else {
        boolean isCall = words[at + 1] >= 0;
        log.transfer(
            BlockStates.sourceOf(key),
            (int) key,
            (int) words[at + 1],
            words[at + SP],
            isCall ? 0 : words[at + VALUE]);
      }
    }
    slots[Frame.MARK_AT] = BYTES;
    slots[Frame.OPEN_CALL] = 0;
    long target = last.exit() == Block.Exit.RETURN ? slots[Frame.RETURN_TARGET] : 0;
    log.stop(last.id(), tick, slots[Register.RSP], slots[RAX], target);
  }

  /** Ends a segment. */
  TransferLog.Packed finish() {
    TransferLog.Packed packed = log.pack();
    log = new TransferLog.Writer();
    return packed;
  }
}
