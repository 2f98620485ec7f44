package dev.copal.program.origin;

import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** How much more one question may look at. Once it has run out, it stays so. */
final class WorkLimit {
  private final int mostWrites;
  private final int mostSegments;
  private final BitSet segments = new BitSet();
  private int writes;
  private @Nullable String spent;

  WorkLimit(int mostWrites, int mostSegments) {
    this.mostWrites = mostWrites;
    this.mostSegments = mostSegments;
  }

  boolean takeWrite(int segment) {
    if (spent == null && writes++ == mostWrites) {
      spent = mostWrites + " writes; ask again at the next tick";
    }
    return takeSegment(segment);
  }

  boolean takeSegment(int segment) {
    if (spent == null && !segments.get(segment)) {
      spent =
          segments.cardinality() == mostSegments
              ? "reading " + mostSegments + " of the slices"
              : null;
      segments.set(segment);
    }
    return spent == null;
  }

  boolean hasRunOut() {
    return spent != null;
  }

  /** The note of a step that is not followed, once this has run out. */
  String note() {
    return "stopped after " + spent;
  }
}
