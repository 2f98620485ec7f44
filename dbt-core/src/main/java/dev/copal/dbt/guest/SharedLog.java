package dev.copal.dbt.guest;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.linux.SharedMemory;
import dev.copal.instrument.Layout;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.RawSegment;
import java.lang.foreign.MemorySegment;

/**
 * The recorder's view of the memory that translated code writes to: the slots that {@link Layout}
 * names, and the log. The log has a record for each run of a block, which is the block's id and
 * then the values that it captured.
 */
public final class SharedLog {
  private static final long[] NO_CALLS = {};

  public final SharedMemory shared = new SharedMemory(Layout.DATA_BYTES);
  private final MemorySegment memory = shared.memory();

  /** The first record that has not been copied out. */
  private long start = Layout.LOG_LIMIT;

  /** The count of instructions, as far as it has been taken. */
  private long counted;

  public SharedLog() {
    reset();
  }

  /** Forgets whatever an earlier window left. */
  public void reset() {
    allow(0);
    allowInstructions(Integer.MAX_VALUE);
    set(Layout.REPEAT_GIVEN, 0);
    set(Layout.QUICK, 0);
    set(Layout.CALL_POINTER, Layout.CALLS);
  }

  public long get(long address) {
    return memory.get(JAVA_LONG, address - Layout.DATA);
  }

  public void set(long address, long value) {
    memory.set(JAVA_LONG, address - Layout.DATA, value);
  }

  public void write(long address, byte[] bytes) {
    MemorySegment.copy(bytes, 0, memory, JAVA_BYTE, address - Layout.DATA, bytes.length);
  }

  /** Empties a drained log, leaving this much room before it counts as full. */
  public void allow(int bytes) {
    start = Layout.LOG_LIMIT - bytes;
    set(Layout.LOG_POINTER, start);
  }

  /** Lets code that counts run this many more instructions. Its count must have been taken. */
  public void allowInstructions(int instructions) {
    counted = Layout.COUNT_LIMIT - instructions;
    set(Layout.COUNT, counted);
  }

  /** Adds to the count, for instructions that translated code has not counted. */
  public void count(int instructions) {
    set(Layout.COUNT, get(Layout.COUNT) + instructions);
  }

  /**
   * How many instructions have run since the last call, as far as a value that the count has had.
   */
  public long takeInstructions(long count) {
    long instructions = count - counted;
    if (instructions < 0 || count > 2 * Layout.COUNT_LIMIT) {
      set(Layout.COUNT, counted);
      throw overwritten();
    }
    counted = count;
    return instructions;
  }

  /** Whether the thread has used up the log, or its instructions. */
  public boolean isFull() {
    return get(Layout.LOG_POINTER) >= Layout.LOG_LIMIT || get(Layout.COUNT) >= Layout.COUNT_LIMIT;
  }

  /** Takes the records of the {@link QuickCalls} made so far, as words. */
  public long[] takeCalls() {
    long end = get(Layout.CALL_POINTER);
    if (end == Layout.CALLS) {
      return NO_CALLS;
    }
    set(Layout.CALL_POINTER, Layout.CALLS);
    if (end < Layout.CALLS || end > Layout.CALLS + Layout.CALL_BYTES || end % Long.BYTES != 0) {
      throw overwritten();
    }
    return memory.asSlice(Layout.CALLS - Layout.DATA, end - Layout.CALLS).toArray(JAVA_LONG);
  }

  public void drainTo(RawSegment segment) {
    drainTo(segment, get(Layout.LOG_POINTER), get(Layout.COUNT));
  }

  /** Likewise, as far as values that the log pointer and the count have had. */
  public void drainTo(RawSegment segment, long end, long count) {
    copyTo(segment, end);
    long instructions = segment.light ? takeInstructions(count) : 0;
    if (instructions > 0) {
      segment.add(new Event.Ran(instructions));
    }
  }

  private void copyTo(RawSegment segment, long end) {
    if (end == start) {
      return;
    } else if (end < start || end > Layout.DATA + Layout.DATA_BYTES || end % Long.BYTES != 0) {
      set(Layout.LOG_POINTER, start);
      throw overwritten();
    }
    int words = (int) (end - start) / Long.BYTES;
    int at = segment.extend(words);
    MemorySegment.copy(memory, JAVA_LONG, start - Layout.DATA, segment.log(), at, words);
    start = end;
  }

  public static RecordingFailure overwritten() {
    return new RecordingFailure("the program wrote over the recorder's memory");
  }

  /**
   * Closes the record that a block had begun when it was stopped part-way. {@code block} stands for
   * the instructions that did run.
   */
  public void closeAs(Block block) {
    long record = get(Layout.LOG_POINTER);
    set(record, block.id());
    set(Layout.LOG_POINTER, record + (long) block.logWords() * Long.BYTES);
  }

  /** Reopens the last record, which must not have been drained yet, and returns its block. */
  public Block reopenLast(Block[] blocksById) {
    long end = get(Layout.LOG_POINTER);
    long record = start;
    while (true) {
      Block block = blocksById[(int) get(record)];
      long following = record + (long) block.logWords() * Long.BYTES;
      if (following >= end) {
        set(Layout.LOG_POINTER, record);
        return block;
      }
      record = following;
    }
  }
}
