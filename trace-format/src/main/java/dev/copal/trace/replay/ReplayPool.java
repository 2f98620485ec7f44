package dev.copal.trace.replay;

import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;

/** Lends replays, whose megabytes of buffers would be most of the garbage of a short question. */
public final class ReplayPool {
  private static final Queue<Replay> IDLE =
      new ArrayBlockingQueue<>(Runtime.getRuntime().availableProcessors() + 4);

  private ReplayPool() {}

  public static Replay borrow() {
    Replay idle = IDLE.poll();
    return idle != null ? idle : new Replay();
  }

  /** One that is never given back is only garbage. */
  public static void giveBack(Replay replay) {
    IDLE.offer(replay);
  }
}
