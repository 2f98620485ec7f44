package dev.copal.rerun.follow;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.TraceSink;
import dev.copal.trace.store.Contents;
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
