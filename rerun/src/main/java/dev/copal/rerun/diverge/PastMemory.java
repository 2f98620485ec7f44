package dev.copal.rerun.diverge;

import dev.copal.index.Recording;
import dev.copal.index.verify.WholeMemory;
import org.jspecify.annotations.Nullable;

/**
 * Memory at one time. It is looked up piece by piece, until that has cost as much as working out
 * all of it would.
 */
final class PastMemory {
  private static final long NANOS_PER_TICK_OF_A_PASS = 15;

  private final Recording recording;
  private final long time;
  private long nanosLeft;
  private @Nullable WholeMemory whole;

  PastMemory(Recording recording, long time) {
    this.recording = recording;
    this.time = time;
    nanosLeft = (time - recording.trace().startTime()) * NANOS_PER_TICK_OF_A_PASS;
  }

  byte[] read(int space, long address, int length) {
    if (whole == null && nanosLeft < 0) {
      whole = new WholeMemory(recording, time);
    }
    if (whole != null) {
      return whole.read(space, address, length);
    }
    long start = System.nanoTime();
    byte[] bytes = recording.memory().read(space, address, length, time).bytes();
    nanosLeft -= System.nanoTime() - start;
    return bytes;
  }
}
