package dev.copal.trace.model;

/** A sink that takes a whole run and keeps none of it. */
final class DiscardingSink extends ClosedSink {
  private final RawSegment segment = new RawSegment();

  @Override
  public RawSegment take() {
    return segment;
  }

  @Override
  public boolean isClosed() {
    return false;
  }
}
