package dev.copal.program.navigation;

import dev.copal.index.lookup.ProcessImage;

/**
 * A program just before a tick, with one of its living threads in focus.
 *
 * @param signalSeen whether the user has been told of the signal that the tick delivers
 */
public record Position(ProcessImage image, long time, int tid, boolean signalSeen) {
  public Position(ProcessImage image, long time, int tid) {
    this(image, time, tid, false);
  }

  public Position withSignalSeen() {
    return new Position(image, time, tid, true);
  }
}
