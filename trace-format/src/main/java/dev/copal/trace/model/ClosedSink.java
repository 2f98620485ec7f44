package dev.copal.trace.model;

import java.util.List;
import java.util.Set;

/** A sink that was closed from the start. */
sealed class ClosedSink implements TraceSink permits DiscardingSink {
  @Override
  public RawSegment take() {
    return new RawSegment();
  }

  @Override
  public void submit(RawSegment segment) {}

  @Override
  public void store(Holding holding, int object, long offset, byte[] bytes) {}

  @Override
  public int largestSegment() {
    return Integer.MAX_VALUE;
  }

  @Override
  public boolean hasParts() {
    return false;
  }

  @Override
  public boolean wantsOpening() {
    return false;
  }

  @Override
  public void beginOpening(Set<Integer> unchangedObjects) {}

  @Override
  public void endOpening(List<Timed> state) {}

  @Override
  public boolean isClosed() {
    return true;
  }
}
