package dev.copal.trace.replay;

import dev.copal.trace.store.Segment;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.function.Consumer;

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

  /** Goes through a whole segment, and shows the replay after each {@link Replay#advance}. */
  public static void replay(Segment segment, Replay.Detail detail, Consumer<Replay> observer) {
    Replay replay = borrow();
    replay.start(segment, detail);
    while (replay.advance()) {
      observer.accept(replay);
    }
    giveBack(replay);
  }
}
