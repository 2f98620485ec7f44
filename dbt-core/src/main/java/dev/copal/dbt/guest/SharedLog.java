package dev.copal.dbt.guest;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.linux.SharedMemory;
import dev.copal.instrument.Layout;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.RawSegment;
import java.lang.foreign.MemorySegment;

/** The memory that translated code writes to, seen from our side: its slots and its log. */
public final class SharedLog {
  public final SharedMemory shared = new SharedMemory(Layout.DATA_BYTES);
  private final MemorySegment memory = shared.memory();

  /** The first record that has not been copied out. */
  private long start = Layout.LOG_LIMIT;

  public SharedLog() {
    set(Layout.LOG_POINTER, start);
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

  public boolean isFull() {
    return get(Layout.LOG_POINTER) >= Layout.LOG_LIMIT;
  }

  public void drainTo(RawSegment segment) {
    long end = get(Layout.LOG_POINTER);
    if (end < start || end > Layout.DATA + Layout.DATA_BYTES || end % Long.BYTES != 0) {
      set(Layout.LOG_POINTER, start);
      throw new RecordingFailure("the program wrote over the recorder's memory");
    }
    int words = (int) (end - start) / Long.BYTES;
    int at = segment.extend(words);
    MemorySegment.copy(memory, JAVA_LONG, start - Layout.DATA, segment.log(), at, words);
    start = end;
  }

  /** Closes the record that was begun, as one of a block that it is the start of. */
  public void closeAs(Block block) {
    long record = get(Layout.LOG_POINTER);
    set(record, block.id());
    set(Layout.LOG_POINTER, record + (long) block.logWords() * Long.BYTES);
  }

  /** Takes back the closing of the last record, which is not drained yet, and gives its block. */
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
