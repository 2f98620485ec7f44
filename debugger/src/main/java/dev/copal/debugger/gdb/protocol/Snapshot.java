package dev.copal.debugger.gdb.protocol;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.program.io.GuestStrings;
import dev.copal.program.navigation.Position;
import java.util.Arrays;

/** The memory and registers of a program just before a tick. */
public record Snapshot(Recording recording, int space, long time) {
  private static final int LONGEST_PATH = 4096;

  public static Snapshot at(Recording recording, Position position) {
    return new Snapshot(recording, position.image().space(), position.time());
  }

  public ThreadState registers(int tid) {
    ThreadState state = recording.registers().of(tid, time);
    if (state == null) {
      throw new Refusal("thread " + tid + " does not live at time " + time);
    }
    return state;
  }

  /** The bytes up to the first that is unmapped or unknown. */
  public byte[] bytes(long address, int size) {
    MemoryBytes read = recording.memory().read(space, address, size, time);
    return Arrays.copyOf(read.bytes(), read.knownPrefix());
  }

  public long value(long address, int size) {
    MemoryBytes read = recording.memory().read(space, address, size, time);
    if (!read.allKnown()) {
      throw new Refusal("cannot read memory at 0x" + Long.toHexString(address));
    }
    return read.value();
  }

  public long word(long address) {
    return value(address, Long.BYTES);
  }

  /** A C string, or empty if it has no end. */
  public String text(long address) {
    GuestStrings.Found found =
        GuestStrings.read(recording.memory(), space, address, LONGEST_PATH, time);
    return found.terminated() ? found.bytes().toString() : "";
  }
}
