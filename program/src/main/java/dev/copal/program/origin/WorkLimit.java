package dev.copal.program.origin;

import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** A limit on the writes and segments that one search may look at. Once reached, it stays so. */
final class WorkLimit {
  private final int mostWrites;
  private final int mostSegments;
  private final BitSet segments = new BitSet();
  private int writes;
  private @Nullable String exhaustedBy;

  WorkLimit(int mostWrites, int mostSegments) {
    this.mostWrites = mostWrites;
    this.mostSegments = mostSegments;
  }

  boolean takeWrite(int segment) {
    if (exhaustedBy == null && writes++ == mostWrites) {
      exhaustedBy = mostWrites + " writes; ask again at the next tick";
    }
    return takeSegment(segment);
  }

  boolean takeSegment(int segment) {
    if (exhaustedBy == null && !segments.get(segment)) {
      exhaustedBy =
          segments.cardinality() == mostSegments
              ? "reading " + mostSegments + " of the slices"
              : null;
      segments.set(segment);
    }
    return exhaustedBy == null;
  }

  int segmentsRead() {
    return segments.cardinality();
  }

  boolean hasRunOut() {
    return exhaustedBy != null;
  }

  /** The note for a step that is not followed because the limit was reached. */
  String note() {
    return "stopped after " + exhaustedBy;
  }
}
