package dev.copal.trace.replay;

import dev.copal.trace.model.Register;
import java.util.Objects;

/**
 * Places between runs, and what {@link Replay#pass} finds there. Compiled code notes them as it
 * goes, since returning to Java at each would take longer than the runs between. A mark is:
 *
 * <pre>
 * the run that comes next   the value of the last access   rax to r9
 * </pre>
 */
public final class Marks {
  public static final int LAST_VALUE = 1;
  public static final int FIRST_REGISTER = 2;
  public static final int REGISTERS = Register.R9 + 1;
  public static final int WORDS = FIRST_REGISTER + REGISTERS;

  private static final int MOST = 256;

  public final long[] words = new long[MOST * WORDS];
  public int used;

  /** The first word of the first mark that is not noted yet. */
  public int next;

  /** Marks the start of a run, which must not be before the previous mark's. */
  public void add(int run) {
    if (run < (used == 0 ? 0 : words[used - WORDS])) {
      throw new IllegalArgumentException("marks must be in order");
    }
    words[used] = run;
    used += WORDS;
  }

  public boolean isFull() {
    return used == words.length;
  }

  public void clear() {
    used = 0;
    next = 0;
  }

  public int count() {
    return used / WORDS;
  }

  public int run(int mark) {
    return (int) words[mark * WORDS];
  }

  /** {@link Effects#value} of the last access of the run before. Undefined if that made none. */
  public long lastValue(int mark) {
    return words[mark * WORDS + LAST_VALUE];
  }

  /** One of the registers up to {@link Register#R9}. */
  public long register(int mark, int slot) {
    return words[mark * WORDS + FIRST_REGISTER + Objects.checkIndex(slot, REGISTERS)];
  }

  void note(long[] slots, Effects accesses) {
    words[next + LAST_VALUE] = accesses.used == 0 ? 0 : accesses.rows[accesses.used - 1];
    System.arraycopy(slots, 0, words, next + FIRST_REGISTER, REGISTERS);
    next += WORDS;
  }
}
