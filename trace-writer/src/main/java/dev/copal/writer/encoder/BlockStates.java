package dev.copal.writer.encoder;

import static dev.copal.trace.model.Register.RAX;
import static dev.copal.trace.model.Register.RCX;
import static dev.copal.trace.model.Register.RDX;
import static dev.copal.trace.replay.jit.RecipeRoutines.ADD;
import static dev.copal.trace.replay.jit.RecipeRoutines.SUBTRACT;
import static dev.copal.writer.encoder.Frame.KEY;
import static dev.copal.writer.encoder.Frame.STATE;
import static dev.copal.writer.encoder.Frame.STATES;
import static dev.copal.writer.encoder.Frame.SURPRISE;
import static dev.copal.writer.encoder.Frame.TICK;

import dev.copal.trace.replay.SegmentSummarizer;
import dev.copal.trace.replay.Surprises;
import dev.copal.trace.replay.jit.CodeBuffer;
import dev.copal.trace.replay.jit.Operand;
import dev.copal.trace.store.ByteWriter;
import java.util.Arrays;
import java.util.List;

/**
 * What one encoder keeps for each block that it has met: its runs, its successors, and for each of
 * its sites the previous value and the number of surprises. A state is a row of words, at the place
 * that {@link EncoderCompiler} gave its block.
 *
 * <p>A surprise is two words: {@code | site's offset:32 | run:32 | difference |}, where the run is
 * counted among its block's, from 1.
 */
final class BlockStates {
  /** The state before a segment's first block. */
  static final int START = 0;

  /**
   * Its id plus two, in the high half. That half tells it in the key of an edge, and is never 0.
   */
  static final int KEY_HALF = 0;

  static final int SUCCESSORS = 1;

  /** In the segment, before those that {@link #RUNS} counts. */
  private static final int EARLIER_RUNS = 2;

  private static final int FIRST_TICK = 3;

  /** Counted down from 0, so that the first one borrows. */
  static final int RUNS = 4;

  static final int LAST_TICK = 5;

  /** The id and the code of the first two successors, so that most jumps need no look-up. */
  static final int NEXT_BLOCKS = 6;

  static final int NEXT_BLOCK_WORDS = 2;
  static final int SHORTCUTS = 2;
  static final int SITES = NEXT_BLOCKS + SHORTCUTS * NEXT_BLOCK_WORDS;
  static final int SITE_WORDS = 2;
  static final int SURPRISE_WORDS = 2;
  static final int BIAS = 128;
  private static final int SURPRISE_COUNT = 1;
  private static final long NO_BLOCK = -1;
  private static final int KEY_BIAS = 2;

  private final long exit;
  long[] words = new long[1 << 16];
  long[] surprises = {};
  private long[] sorted = {};

  /** An unused shortcut leads to {@code exit}, in case a garbled log has its id. */
  BlockStates(long exit) {
    this.exit = exit;
    open(START, -1);
  }

  static Operand field(int index) {
    return Operand.at(STATE, (long) index * Long.BYTES - BIAS);
  }

  static long keyOf(int fromId, long toId) {
    return (((long) fromId + KEY_BIAS) << Integer.SIZE) ^ toId;
  }

  /** The block that an edge leaves, or -1 at a segment's start. */
  static int sourceOf(long key) {
    return (int) (key >>> Integer.SIZE) - KEY_BIAS;
  }

  /** Emits the routine for a block's first run since its runs were last taken. */
  static void emitFirstRun(CodeBuffer code) {
    code.store(field(FIRST_TICK), TICK);
    code.load(RAX, field(KEY_HALF));
    Frame.note(code, Frame.FIRST_RUN, RAX, RCX);
    code.returnToCaller();
  }

  /** Emits the routine for a value that was not predicted. It is in rdx, and its site in rcx. */
  static void emitSurprise(CodeBuffer code) {
    code.copyRegister(KEY, RDX);
    code.apply(SUBTRACT, KEY, Frame.word(RCX, 0));
    code.store(Frame.word(SURPRISE, 1), KEY);
    code.applyConstant(ADD, Frame.word(RCX, SURPRISE_COUNT), 1);
    code.load(KEY, field(EARLIER_RUNS));
    code.apply(SUBTRACT, KEY, field(RUNS));
    code.store(Operand.at(SURPRISE, 0), KEY, Integer.BYTES);
    code.withRegisters(SUBTRACT, true, RCX, STATES);
    code.store(Operand.at(SURPRISE, Integer.BYTES), RCX, Integer.BYTES);
    code.loadAddress(SURPRISE, Frame.word(SURPRISE, SURPRISE_WORDS));
    code.returnToCaller();
  }

  /** Makes sure that a block has its state. */
  void admit(CompiledBlock compiled) {
    int end = compiled.state() + SITES + SITE_WORDS * compiled.sites();
    if (words.length < end) {
      words = Arrays.copyOf(words, Math.max(end, 2 * words.length));
    }
    if (words[compiled.state() + KEY_HALF] == 0) {
      open(compiled.state(), compiled.block().id());
    }
  }

  /** The id of the block whose state this is. */
  int idAt(int state) {
    return sourceOf(words[state + KEY_HALF]);
  }

  /** Reports a block's runs since this was last done. */
  void takeRuns(CompiledBlock compiled, SegmentSummarizer<?> summarizer) {
    int at = compiled.state();
    long runs = -words[at + RUNS];
    summarizer.ran(
        compiled.block(), runs, (int) words[at + FIRST_TICK], (int) words[at + LAST_TICK]);
    words[at + EARLIER_RUNS] += runs;
    words[at + RUNS] = 0;
  }

  /**
   * Ends a segment: sorts its surprises by site, and clears the states of its blocks.
   *
   * @param blocks in the order of their first runs
   * @param used the words of {@link #surprises} that are filled
   */
  Surprises.Packed finish(List<CompiledBlock> blocks, int used) {
    ByteWriter counts = new ByteWriter(4 * blocks.size() + 16);
    int next = 0;
    for (CompiledBlock block : blocks) {
      int end = block.state() + SITES + SITE_WORDS * block.sites();
      for (int site = block.state() + SITES; site < end; site += SITE_WORDS) {
        int count = (int) words[site + SURPRISE_COUNT];
        counts.unsigned(count);
        // From here on: the run of its latest surprise, and where its next one goes.
        words[site] = 0;
        words[site + SURPRISE_COUNT] = next;
        next += SURPRISE_WORDS * count;
      }
    }
    if (sorted.length < used) {
      sorted = new long[used + used / 4];
    }
    sortBySite(words, surprises, used, sorted);
    for (CompiledBlock block : blocks) {
      clear(block.state(), block.sites());
    }
    clear(START, 0);
    ByteWriter gaps = new ByteWriter(used + 16);
    ByteWriter values = new ByteWriter(2 * used + 16);
    gaps.unsigned(sorted, 0, used, SURPRISE_WORDS);
    values.unsigned(sorted, 1, used, SURPRISE_WORDS);
    return new Surprises.Packed(counts.toArray(), gaps.toArray(), values.toArray());
  }

  /** Each surprise becomes its gap, and its difference in zigzag form. */
  private static void sortBySite(long[] words, long[] surprises, int used, long[] sorted) {
    for (int i = 0; i < used; i += SURPRISE_WORDS) {
      long head = surprises[i];
      long difference = surprises[i + 1];
      int site = (int) (head >>> Integer.SIZE) >>> 3;
      int at = (int) words[site + SURPRISE_COUNT];
      sorted[at] = (int) head - words[site] - 1;
      sorted[at + 1] = (difference << 1) ^ (difference >> 63);
      words[site] = (int) head;
      words[site + SURPRISE_COUNT] = (long) at + SURPRISE_WORDS;
    }
  }

  private void open(int state, int id) {
    words[state + KEY_HALF] = keyOf(id, 0);
    clear(state, 0);
  }

  private void clear(int state, int sites) {
    long[] all = words;
    for (int at = state + SUCCESSORS, end = state + SITES + SITE_WORDS * sites; at < end; at++) {
      all[at] = 0;
    }
    for (int at = state + NEXT_BLOCKS; at < state + SITES; at += NEXT_BLOCK_WORDS) {
      all[at] = NO_BLOCK;
      all[at + 1] = exit;
    }
  }
}
