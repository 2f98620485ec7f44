package dev.copal.writer.encoder;

import static dev.copal.trace.model.Register.RAX;
import static dev.copal.trace.model.Register.RCX;
import static dev.copal.trace.model.Register.RDX;
import static dev.copal.trace.replay.jit.CodeBuffer.EQUAL;
import static dev.copal.trace.replay.jit.CodeBuffer.NOT_EQUAL;
import static dev.copal.trace.replay.jit.RecipeRoutines.ABOVE_OR_EQUAL;
import static dev.copal.trace.replay.jit.RecipeRoutines.ADD;
import static dev.copal.trace.replay.jit.RecipeRoutines.AND;
import static dev.copal.trace.replay.jit.RecipeRoutines.COMPARE;
import static dev.copal.trace.replay.jit.RecipeRoutines.SHIFT_LEFT;
import static dev.copal.trace.replay.jit.RecipeRoutines.SHIFT_RIGHT;
import static dev.copal.trace.replay.jit.RecipeRoutines.TEST;
import static dev.copal.trace.replay.jit.RecipeRoutines.XOR;
import static dev.copal.trace.replay.jit.RecipeRoutines.shift;
import static dev.copal.trace.replay.jit.RecipeRoutines.slot;
import static dev.copal.writer.encoder.Frame.CHOICE;
import static dev.copal.writer.encoder.Frame.ENTRY;
import static dev.copal.writer.encoder.Frame.KEY;
import static dev.copal.writer.encoder.Frame.LOG;
import static dev.copal.writer.encoder.Frame.STATE;

import dev.copal.trace.replay.jit.CodeBuffer;
import dev.copal.trace.replay.jit.Operand;
import dev.copal.trace.store.SequenceCodec;
import java.util.List;

/**
 * Every way from one block to another that an encoder has met, in a hash table that compiled code
 * searches. An edge is two words:
 *
 * <pre>
 * | {@link BlockStates#keyOf key} | choice:8 | flags:8 | the second block's code:48 |
 * </pre>
 *
 * Its choice is 0 until the segment has taken it. Only Java adds edges, so it has checked every id
 * that the code follows.
 */
final class EdgeTable {
  /** The jump is to be marked. */
  static final int MARKED = 1;

  /** The jump is to be marked unless the latest mark is of a jump with the same stack pointer. */
  static final int MARKED_UNLESS_REPEATED = 2;

  /** It enters a watched function. */
  static final int WATCHED = 4;

  /** It has never been taken. Its first call is kept, so that the log has every callee. */
  static final int UNSEEN = 8;

  /** It is a call on another stack, which ends frames or parks them even if it returns. */
  static final int SWITCHES = 16;

  static final Operand FLAGS = Operand.at(ENTRY, 14);
  private static final Operand EDGE_CHOICE = Operand.at(ENTRY, 15);
  private static final int WORDS = 2;
  private static final int FLAGS_AT = 48;
  private static final int CHOICE_AT = 56;
  private static final long MIXER = 0x9e3779b97f4a7c15L;

  long[] words = new long[WORDS << 12];
  private final long[] slots;
  private int count;

  EdgeTable(long[] slots) {
    this.slots = slots;
    slots[Frame.EDGE_MASK] = mask() * (long) Long.BYTES;
  }

  /**
   * Emits a routine that leaves a block. It finds the edge to the log's next block, adds the
   * choice, and returns with where to go on in rax.
   *
   * @param exit where to go if the log is over for now, or the edge is not in the table
   * @param marker emits what else to do. It finds the edge in {@link Frame#ENTRY} and its key in
   *     {@link Frame#KEY}, and must keep rax.
   */
  static void emitDeparture(CodeBuffer code, long exit, Runnable marker) {
    code.apply(COMPARE, LOG, slot(Frame.LOG_END));
    int over = code.jumpLaterIf(ABOVE_OR_EQUAL);
    code.load(KEY, BlockStates.field(BlockStates.KEY_HALF));
    code.apply(XOR, KEY, Frame.word(LOG, 0));
    code.move(RDX, MIXER);
    code.withRegisters(0x0faf, true, RDX, KEY); // imul
    shift(code, SHIFT_RIGHT, RDX, Integer.SIZE);
    long probe = code.address();
    code.apply(AND, RDX, slot(Frame.EDGE_MASK));
    code.load(ENTRY, slot(Frame.EDGE_ARRAY));
    code.withRegisters(ADD, true, ENTRY, RDX);
    code.load(RAX, Frame.word(ENTRY, 1));
    code.apply(COMPARE, KEY, Frame.word(ENTRY, 0));
    int other = code.jumpLaterIf(NOT_EQUAL);
    shift(code, SHIFT_LEFT, RAX, Long.SIZE - FLAGS_AT);
    shift(code, SHIFT_RIGHT, RAX, Long.SIZE - FLAGS_AT);
    code.load(RCX, EDGE_CHOICE, 1);
    code.withRegisters(TEST, false, RCX, RCX);
    int untaken = code.jumpLaterIf(EQUAL);
    long chosen = code.address();
    code.store(Operand.at(CHOICE, 0), RCX, 1);
    code.applyConstant(ADD, true, CHOICE, 1);
    marker.run();
    code.returnToCaller();

    code.land(other);
    code.applyConstant(ADD, true, RDX, WORDS * Long.BYTES);
    code.withRegisters(TEST, true, RAX, RAX);
    code.jumpIf(NOT_EQUAL, probe);
    code.land(over);
    long leave = code.address();
    code.move(RAX, exit);
    code.returnToCaller();

    code.land(untaken);
    // A garbled id can make a key of 0, which every empty entry has.
    code.withRegisters(TEST, true, RAX, RAX);
    code.jumpIf(EQUAL, leave);
    emitFirstTaking(code);
    code.move(RCX, 0);
    code.jump(chosen);
  }

  /** Gives the edge its choice for the rest of the segment, and a shortcut if it needs no mark. */
  private static void emitFirstTaking(CodeBuffer code) {
    Frame.note(code, Frame.NEW_EDGE, KEY, RCX);
    Operand successors = BlockStates.field(BlockStates.SUCCESSORS);
    code.load(RCX, successors);
    code.applyConstant(COMPARE, false, RCX, SequenceCodec.MOST_SUCCESSORS);
    int tooMany = code.jumpLaterIf(ABOVE_OR_EQUAL);
    code.loadAddress(RDX, Operand.at(RCX, 1));
    code.store(successors, RDX);
    code.store(EDGE_CHOICE, RDX, 1);
    code.applyConstant(COMPARE, false, RCX, BlockStates.SHORTCUTS);
    int noRoom = code.jumpLaterIf(ABOVE_OR_EQUAL);
    int marked = jumpIfFlagged(code, MARKED | MARKED_UNLESS_REPEATED, NOT_EQUAL);
    Operand first = BlockStates.field(BlockStates.NEXT_BLOCKS);
    code.multiply(RCX, RCX, BlockStates.NEXT_BLOCK_WORDS);
    Operand shortcut = Operand.indexed(STATE, RCX, 3, first.displacement());
    code.load(RDX, Frame.word(LOG, 0));
    code.store(shortcut, RDX);
    code.store(shortcut.plus(Long.BYTES), RAX);
    List.of(tooMany, noRoom, marked).forEach(code::land);
  }

  /** Tests the edge's flags, and jumps if any is set (not equal) or if none is (equal). */
  static int jumpIfFlagged(CodeBuffer code, int flags, int condition) {
    code.withOperand(0xf6, false, 0, FLAGS, 1); // test
    code.put(flags);
    return code.jumpLaterIf(condition);
  }

  void add(long key, long code, int flags) {
    if (++count * 2 * WORDS > words.length) {
      long[] old = words;
      words = new long[Math.multiplyExact(2, old.length)];
      slots[Frame.EDGE_MASK] = mask() * (long) Long.BYTES;
      for (int at = 0; at < old.length; at += WORDS) {
        if (old[at] != 0) {
          put(old[at], old[at + 1]);
        }
      }
    }
    put(key, code | ((long) flags << FLAGS_AT));
  }

  /** For the next segment, of an edge that this one took. */
  void forgetChoice(long key) {
    words[find(key) + 1] &= (1L << CHOICE_AT) - 1;
  }

  private void put(long key, long value) {
    int at = find(key);
    words[at] = key;
    words[at + 1] = value;
  }

  private int find(long key) {
    int mask = mask();
    int at = (int) ((key * MIXER) >>> (Integer.SIZE + 3)) & mask;
    while (words[at] != key && words[at] != 0) {
      at = (at + WORDS) & mask;
    }
    return at;
  }

  private int mask() {
    return words.length - WORDS;
  }
}
