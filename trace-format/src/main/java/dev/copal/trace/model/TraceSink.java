package dev.copal.trace.model;

import java.util.List;
import java.util.Set;

/** Where a recorder sends a run, from one thread. */
public interface TraceSink {
  /** What some contents are, which decides how long they are kept and whether they count. */
  enum Holding {
    /** An ELF or debug file, which is kept for the whole recording. */
    PROGRAM,
    /** Any other mapped file. */
    FILE,
    /** What the guest made: its memory, and its changes to mapped files. */
    MEMORY
  }

  /** An empty segment to fill. */
  RawSegment take();

  /**
   * Takes a filled and sealed segment back. Waits while the sink is behind, to bound its memory.
   */
  void submit(RawSegment segment);

  /** Keeps up to {@code Contents#LARGEST_CHUNK} bytes of an object, which overlap no others. */
  void store(Holding holding, int object, long offset, byte[] bytes);

  /** Likewise for memory in an array that is only lent. {@code giveBack} may run on any thread. */
  default void storeLent(int object, long offset, byte[] bytes, Runnable giveBack) {
    store(Holding.MEMORY, object, offset, bytes);
  }

  /** The most raw log that a segment should have, for the sink to keep to its size. */
  int largestSegment();

  /** Whether it takes more than one {@code Opening}, so that it could start at any of them. */
  boolean hasParts();

  /** Whether it is time for another {@code Opening}. */
  boolean wantsOpening();

  /**
   * Starts an {@code Opening} between two segments. Until it ends, what is stored is the state at
   * this time, and replaces all but programs and these objects.
   */
  void beginOpening(Set<Integer> unchangedObjects);

  /** The times of the changes do not matter. */
  void endOpening(List<Timed> state);

  /** Whether it keeps nothing more, because it is full or has failed. */
  boolean isClosed();

  /** One that keeps nothing. */
  static TraceSink none() {
    return new ClosedSink();
  }

  /** One that keeps nothing either, but lets the recording go on. */
  static TraceSink discarding() {
    return new DiscardingSink();
  }
}
