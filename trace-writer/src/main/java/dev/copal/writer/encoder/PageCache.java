package dev.copal.writer.encoder;

import static dev.copal.trace.model.Register.RAX;
import static dev.copal.trace.model.Register.RCX;
import static dev.copal.trace.model.Register.RDX;
import static dev.copal.trace.replay.jit.CodeBuffer.ABOVE;
import static dev.copal.trace.replay.jit.CodeBuffer.BELOW;
import static dev.copal.trace.replay.jit.CodeBuffer.EQUAL;
import static dev.copal.trace.replay.jit.CodeBuffer.NOT_EQUAL;
import static dev.copal.trace.replay.jit.RecipeRoutines.ABOVE_OR_EQUAL;
import static dev.copal.trace.replay.jit.RecipeRoutines.ADD;
import static dev.copal.trace.replay.jit.RecipeRoutines.AND;
import static dev.copal.trace.replay.jit.RecipeRoutines.COMPARE;
import static dev.copal.trace.replay.jit.RecipeRoutines.OR;
import static dev.copal.trace.replay.jit.RecipeRoutines.SHIFT_LEFT;
import static dev.copal.trace.replay.jit.RecipeRoutines.SHIFT_RIGHT;
import static dev.copal.trace.replay.jit.RecipeRoutines.SUBTRACT;
import static dev.copal.trace.replay.jit.RecipeRoutines.shift;
import static dev.copal.trace.replay.jit.RecipeRoutines.slot;
import static dev.copal.writer.encoder.Frame.ENTRY;
import static dev.copal.writer.encoder.Frame.KEY;
import static dev.copal.writer.encoder.Frame.PAGES;

import dev.copal.trace.model.Mapping;
import dev.copal.trace.replay.PageAccesses;
import dev.copal.trace.replay.SegmentSummarizer;
import dev.copal.trace.replay.jit.CodeBuffer;
import dev.copal.trace.replay.jit.Operand;
import java.util.ArrayList;
import java.util.List;

/**
 * Tallies accesses by page, in a hash table that compiled code fills. A page's row is:
 *
 * <pre>
 * | its last address | - | count | first tick | last tick |   those three for reads, then for writes
 * | a word for each line: the bytes read | likewise, the bytes written |
 * </pre>
 *
 * Counts go down from 0, so that the first access borrows. An access that does not fit here becomes
 * a note instead: one that is masked, of an odd size, across two pages, or on one page too many.
 * That is {@code | tick:32 | -:16 | scale:7 | write:1 | kind:8 | address | a bit for each element |
 * - |}.
 */
final class PageCache {
  private static final int ROW_BITS = 12;
  private static final int MOST_PAGES = 2560;
  private static final int LINES = 64;
  private static final int LINE_SIZE = 64;
  private static final int READS = 2;
  private static final int WRITES = 5;
  private static final int FIRST_TICK = 1;
  private static final int LAST_TICK = 2;
  private static final int BYTES_READ = 8;
  private static final int BYTES_WRITTEN = BYTES_READ + LINES;
  private static final int WORDS = BYTES_WRITTEN + LINES;
  private static final int ROW_BYTES = WORDS * Long.BYTES;
  private static final int PAGE_BITS = Long.numberOfTrailingZeros(Mapping.PAGE_SIZE);
  private static final int PAGE_MASK = Mapping.PAGE_SIZE - 1;
  private static final int WRITE_AT = 8;
  private static final int SCALE_AT = 9;

  /** The golden ratio in 20 bits, which is how many of a page's number reach the product. */
  private static final int MIXER = 0x9e377;

  private static final long[] NO_BYTES = new long[LINES];

  final long[] words = new long[WORDS << ROW_BITS];
  private final long[] slots;
  private final int[] filled = new int[MOST_PAGES];
  private int filledCount;

  PageCache(long[] slots) {
    this.slots = slots;
    slots[Frame.PAGES_LEFT] = MOST_PAGES;
  }

  /** The low half of the first word of an access's note. */
  static int describe(boolean write, int scale) {
    return Frame.ACCESS | (write ? 1 << WRITE_AT : 0) | (scale << SCALE_AT);
  }

  /**
   * Emits the routine that makes a note of an access: its address is in rax, where it stays, its
   * tick in edx, its elements in rcx, and what {@link #describe} gives in {@link Frame#KEY}.
   */
  static void emitNote(CodeBuffer code) {
    code.load(ENTRY, slot(Frame.NOTE_AT));
    code.store(Operand.at(ENTRY, 0), KEY, Integer.BYTES);
    code.store(Operand.at(ENTRY, Integer.BYTES), RDX, Integer.BYTES);
    code.store(Frame.word(ENTRY, 1), RAX);
    code.store(Frame.word(ENTRY, 2), RCX);
    code.applyConstant(ADD, slot(Frame.NOTE_AT), 2 * Frame.NOTE_WORDS * Long.BYTES);
    code.returnToCaller();
  }

  /**
   * Emits the routine that tallies an access whose size is a power of two. Its address is in rax,
   * where it stays, and its tick in rdx.
   */
  static void emitTally(CodeBuffer code, int size, boolean write, long noteRoutine) {
    long bytes = -1L >>> -size;
    List<Integer> toNote = new ArrayList<>();
    List<Runnable> cold = new ArrayList<>();
    int masks = write ? BYTES_WRITTEN : BYTES_READ;
    code.withRegisters(0x8b, false, RCX, RAX); // mov ecx, eax
    code.applyConstant(AND, false, RCX, LINE_SIZE - 1);
    if (size > 1) {
      code.applyConstant(COMPARE, false, RCX, LINE_SIZE - size);
      int twoLines = code.jumpLaterIf(ABOVE);
      cold.add(
          () -> {
            code.land(twoLines);
            code.multiply(KEY, RAX, 1 << (Integer.SIZE - PAGE_BITS));
            code.applyConstant(COMPARE, false, KEY, -LINE_SIZE << (Integer.SIZE - PAGE_BITS));
            toNote.add(code.jumpLaterIf(ABOVE_OR_EQUAL));
            count(code, write, toNote, cold);
            code.move(RDX, bytes);
            code.move(KEY, 0);
            code.withRegisters(0x0fa5, true, RDX, KEY); // shld KEY, rdx, cl
            code.applyTo(OR, shiftAndFindLine(code, masks), RDX);
            code.applyTo(OR, line(masks + 1), KEY);
            code.returnToCaller();
          });
    }
    count(code, write, toNote, cold);
    code.move(RDX, bytes);
    code.applyTo(OR, shiftAndFindLine(code, masks), RDX);
    code.returnToCaller();
    while (!cold.isEmpty()) {
      cold.removeFirst().run();
    }
    toNote.forEach(code::land);
    code.move(RCX, bytes);
    code.move(KEY, describe(write, 0));
    code.jump(noteRoutine);
  }

  /** Shifts the mask in rdx by cl, and gives the word for the line of the address. */
  private static Operand shiftAndFindLine(CodeBuffer code, int masks) {
    code.withRegisters(0xd3, true, SHIFT_LEFT, RDX);
    code.withRegisters(0x8b, false, RCX, RAX);
    shift(code, SHIFT_RIGHT, RCX, 6);
    code.applyConstant(AND, false, RCX, LINES - 1);
    return line(masks);
  }

  private static Operand line(int masks) {
    return Operand.indexed(ENTRY, RCX, 3, (long) masks * Long.BYTES);
  }

  /** Leaves the page's row in {@link Frame#ENTRY}, with the access counted. */
  private static void count(
      CodeBuffer code, boolean write, List<Integer> toNote, List<Runnable> cold) {
    int use = write ? WRITES : READS;
    code.copyRegister(KEY, RAX);
    code.applyConstant(OR, true, KEY, PAGE_MASK);
    code.multiply(ENTRY, KEY, MIXER);
    shift(code, SHIFT_RIGHT, ENTRY, Integer.SIZE - ROW_BITS);
    code.multiply(ENTRY, ENTRY, ROW_BYTES);
    code.withRegisters(ADD, true, ENTRY, PAGES);
    long probe = code.address();
    code.apply(COMPARE, KEY, Frame.word(ENTRY, 0));
    int other = code.jumpLaterIf(NOT_EQUAL);
    code.applyConstant(SUBTRACT, Frame.word(ENTRY, use), 1);
    int first = code.jumpLaterIf(BELOW);
    long counted = code.address();
    code.store(Frame.word(ENTRY, use + LAST_TICK), RDX);
    cold.add(
        () -> {
          code.land(first);
          code.store(Frame.word(ENTRY, use + FIRST_TICK), RDX);
          code.jump(counted);
          code.land(other);
          probeOn(code, probe, toNote);
        });
  }

  /** The row is not the page's: takes it if it is empty, and else tries the next. */
  private static void probeOn(CodeBuffer code, long probe, List<Integer> toNote) {
    code.applyConstant(COMPARE, Frame.word(ENTRY, 0), 0);
    int empty = code.jumpLaterIf(EQUAL);
    code.withRegisters(SUBTRACT, true, ENTRY, PAGES);
    code.applyConstant(SUBTRACT, true, ENTRY, ROW_BYTES);
    int inside = code.jumpLaterIf(ABOVE_OR_EQUAL);
    code.applyConstant(ADD, true, ENTRY, ROW_BYTES << ROW_BITS);
    code.land(inside);
    code.withRegisters(ADD, true, ENTRY, PAGES);
    code.jump(probe);
    code.land(empty);
    code.applyConstant(COMPARE, slot(Frame.PAGES_LEFT), 0);
    toNote.add(code.jumpLaterIf(EQUAL));
    code.applyConstant(SUBTRACT, slot(Frame.PAGES_LEFT), 1);
    code.store(Frame.word(ENTRY, 0), KEY);
    code.withRegisters(SUBTRACT, true, ENTRY, PAGES);
    Frame.note(code, Frame.NEW_PAGE, ENTRY, KEY);
    code.withRegisters(ADD, true, ENTRY, PAGES);
    code.load(KEY, Frame.word(ENTRY, 0));
    code.jump(probe);
  }

  /** Takes the note of a new row, which has its offset in bytes. */
  void added(long offset) {
    filled[filledCount++] = (int) (offset / Long.BYTES);
  }

  boolean isFull() {
    return filledCount == MOST_PAGES;
  }

  /** Reports the access in a note. Each row of enabled elements counts as one. */
  static void report(long head, long address, long elements, SegmentSummarizer<?> summarizer) {
    int scale = (int) head >>> SCALE_AT;
    for (long left = elements; left != 0; ) {
      int first = Long.numberOfTrailingZeros(left);
      int count = Long.numberOfTrailingZeros(~(left >>> first));
      summarizer.accessed(
          address + ((long) first << scale),
          count << scale,
          (head & (1 << WRITE_AT)) != 0,
          (int) (head >>> Integer.SIZE));
      left &= left + (1L << first);
    }
  }

  /** Reports all pages, and empties the table. */
  void flush(SegmentSummarizer<?> summarizer) {
    for (int i = 0; i < filledCount; i++) {
      int row = filled[i];
      flush(row, false, summarizer);
      flush(row, true, summarizer);
      words[row] = 0;
    }
    filledCount = 0;
    slots[Frame.PAGES_LEFT] = MOST_PAGES;
  }

  private void flush(int row, boolean write, SegmentSummarizer<?> summarizer) {
    int use = row + (write ? WRITES : READS);
    if (words[use] != 0) {
      int masks = row + (write ? BYTES_WRITTEN : BYTES_READ);
      summarizer.accessed(
          new PageAccesses(
              words[row] >> PAGE_BITS,
              write,
              words,
              masks,
              -words[use],
              (int) words[use + FIRST_TICK],
              (int) words[use + LAST_TICK]));
      words[use] = 0;
      System.arraycopy(NO_BYTES, 0, words, masks, LINES);
    }
  }
}
