package dev.copal.writer.encoder;

import static dev.copal.trace.replay.jit.RecipeRoutines.ADD;
import static dev.copal.trace.replay.jit.RecipeRoutines.slot;

import dev.copal.trace.model.Register;
import dev.copal.trace.replay.Machine;
import dev.copal.trace.replay.jit.CodeBuffer;
import dev.copal.trace.replay.jit.Operand;

/**
 * What all the encoder's compiled code agrees on: the registers that it keeps, and its variables,
 * which follow the slots of the recipes. It works on Java's arrays in place, and checks no bounds:
 * {@link RunEncoder} makes room beforehand for all that a piece of the log can add.
 */
final class Frame {
  /** The running block's {@link BlockStates state}, with a bias that keeps displacements short. */
  static final int STATE = Register.RBP;

  static final int PAGES = Register.RSI;
  static final int SHADOW = Register.RDI;

  /** At the running block's record. */
  static final int LOG = Register.R11;

  /** Of the running block's first instruction. */
  static final int TICK = Register.R10;

  /** Where the next choice, surprise and mark go. */
  static final int CHOICE = 12;

  static final int SURPRISE = Register.R9;
  static final int MARK = 14;

  /** The start of the array of states. */
  static final int STATES = 13;

  /** Routines may overwrite these two, beside rcx and rdx. */
  static final int KEY = Register.R8;

  static final int ENTRY = 15;

  /** Between calls these are offsets in bytes into their arrays. */
  static final int STATE_AT = Machine.VARIABLES;

  static final int LOG_AT = STATE_AT + 1;
  static final int LOG_END = STATE_AT + 2;
  static final int CHOICE_AT = STATE_AT + 3;
  static final int SURPRISE_AT = STATE_AT + 4;
  static final int MARK_AT = STATE_AT + 5;
  static final int NOTE_AT = STATE_AT + 6;

  static final int TICK_NOW = STATE_AT + 7;

  /** The routine that leaves the block which ran last. */
  static final int DEPARTURE = STATE_AT + 8;

  /** Where the latest return went. */
  static final int RETURN_TARGET = STATE_AT + 9;

  /** Where in the marks the innermost call that may yet be dropped ends, or 0. */
  static final int OPEN_CALL = STATE_AT + 10;

  static final int PAGES_LEFT = STATE_AT + 11;
  static final int EDGE_MASK = STATE_AT + 12;

  /** During a call: where each array is, in the order in which they are passed. */
  static final int STATE_ARRAY = STATE_AT + 13;

  static final int PAGE_ARRAY = STATE_ARRAY + 1;
  static final int SHADOW_ARRAY = STATE_ARRAY + 2;
  static final int EDGE_ARRAY = STATE_ARRAY + 3;
  static final int LOG_ARRAY = STATE_ARRAY + 4;
  static final int CHOICE_ARRAY = STATE_ARRAY + 5;
  static final int SURPRISE_ARRAY = STATE_ARRAY + 6;
  static final int MARK_ARRAY = STATE_ARRAY + 7;
  static final int NOTE_ARRAY = STATE_ARRAY + 8;
  static final int ARRAYS = 9;
  static final int SLOTS = STATE_ARRAY + ARRAYS;

  /**
   * The kinds of note, by which compiled code tells Java of something rare. A note is two words:
   * its kind in the low byte of the first, and its subject.
   */
  static final int NEW_EDGE = 0;

  static final int FIRST_RUN = 1;
  static final int NEW_PAGE = 2;

  /** Takes two notes: see {@link PageCache}. */
  static final int ACCESS = 3;

  static final int NOTE_WORDS = 2;

  private Frame() {}

  /** Emits code that adds a note. It overwrites {@code scratch}. */
  static void note(CodeBuffer code, int kind, int subject, int scratch) {
    code.load(scratch, slot(NOTE_AT));
    code.storeConstant(Operand.at(scratch, 0), kind);
    code.store(Operand.at(scratch, Long.BYTES), subject);
    code.applyConstant(ADD, slot(NOTE_AT), NOTE_WORDS * Long.BYTES);
  }

  /** A word of what a register points to. */
  static Operand word(int register, int index) {
    return Operand.at(register, (long) index * Long.BYTES);
  }
}
