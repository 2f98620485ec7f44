package dev.copal.debugger.gdb;

import dev.copal.debugger.gdb.protocol.Packet;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/**
 * The threads that gdb has chosen with {@code Hg} and {@code Hc}.
 *
 * <p>A backward step names no thread unless the others are held, but it is for one that gdb has
 * looked at since the last stop. If there are several, each in turn gets a stop that changes
 * nothing: gdb answers with a step if that thread is the one, and with a continue if not.
 */
final class ChosenThreads {
  private final SequencedSet<Integer> lookedAt = new LinkedHashSet<>();
  private final SequencedSet<Integer> toAsk = new LinkedHashSet<>();
  private int resumed = Packet.ANY_THREAD;
  private boolean asking;

  ChosenThreads(int first) {
    lookedAt.add(first);
  }

  int inspected() {
    return lookedAt.getLast();
  }

  int resumed() {
    return resumed;
  }

  void inspect(int tid) {
    lookedAt.addLast(tid);
  }

  void resume(int tid) {
    resumed = tid;
  }

  /** A stop reply chooses its thread. */
  void stoppedIn(int tid) {
    lookedAt.clear();
    lookedAt.add(tid);
  }

  /**
   * At a backward step or continue: the thread to ask about first, or null if there is no doubt.
   */
  @Nullable Integer inDoubt(boolean step) {
    if (!asking && step && resumed == Packet.ANY_THREAD && lookedAt.size() > 1) {
      toAsk.clear();
      toAsk.addAll(lookedAt);
      asking = true;
    } else if (step || toAsk.isEmpty()) {
      asking = false;
    }
    return asking ? toAsk.removeLast() : null;
  }
}
