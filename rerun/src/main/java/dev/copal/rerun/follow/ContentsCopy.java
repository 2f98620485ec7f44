package dev.copal.rerun.follow;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.TraceSink;
import dev.copal.trace.store.Contents;
import dev.copal.trace.store.Trace;
import dev.copal.writer.TraceWriter;
import java.util.HashSet;
import java.util.Set;

/** Gives a new trace the contents that its changes refer to, from the trace that it is made of. */
public final class ContentsCopy {
  private final Contents contents;
  private final TraceSink sink;
  private final Set<Integer> copied = new HashSet<>();

  public ContentsCopy(Contents contents, TraceSink sink) {
    this.contents = contents;
    this.sink = sink;
  }

  /** Notes that the new trace has been given an object in another state. */
  public void leaveOut(int object) {
    copied.add(object);
  }

  /** Makes the new trace start as another does, if that is late. */
  public static ContentsCopy startingLike(Trace trace, TraceWriter<?> writer) {
    ContentsCopy copy = new ContentsCopy(trace.contents(), writer);
    if (trace.startsLate()) {
      writer.startAt(trace.startTime(), trace.opening().instructionsBefore());
      writer.beginOpening(Set.of());
      trace.opening().state().forEach(timed -> copy.see(timed.change()));
      writer.endOpening(trace.opening().state());
    }
    return copy;
  }

  /** Copies a full segment, with all that it refers to. */
  public void copySegment(Trace trace, int number, TraceWriter<?> writer) {
    trace.changesIn(number).forEach(timed -> see(timed.change()));
    writer.copy(() -> trace.copyOf(number));
  }

  public void see(Change change) {
    switch (change) {
      case Change.Described(MemoryObject object) -> copy(object.id());
      case Change.ObjectWrite write -> copy(write.source());
      case Change.Restored restored -> copy(restored.source());
      default -> {}
    }
  }

  private void copy(int object) {
    if (copied.add(object)) {
      contents.forEachPiece(
          object,
          0,
          Long.MAX_VALUE,
          (offset, bytes) -> sink.store(TraceSink.Holding.FILE, object, offset, bytes));
    }
  }
}
