package dev.copal.dbt.launch;

import dev.copal.base.linux.Signals;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.SignalInfo;
import java.util.function.Consumer;

/**
 * The signal that opens the window. It is meant for the recorder, so a process without a handler
 * does not get it, however often it is sent. Otherwise it would die of it.
 */
public final class OpeningSignal {
  final int number;

  private final Tasks tasks;
  private final Consumer<String> notices;
  private volatile boolean opened;
  private boolean repeatTold;

  public OpeningSignal(int number, Tasks tasks, Consumer<String> notices) {
    this.number = number;
    this.tasks = tasks;
    this.notices = notices;
  }

  /**
   * Notes that the window opens, while every thread is stopped. If the signal was sent to the whole
   * group, copies of it may still be pending in some processes.
   */
  public void windowOpens() {
    for (Task task : tasks.all()) {
      task.process.openingSignalPending |= Proc.isPending(task.tid, number);
    }
    opened = true;
  }

  public void recordingStarts() {
    notices.accept(Signals.name(number) + " has opened the window");
  }

  boolean hasOpened() {
    return opened;
  }

  boolean isCaughtBy(int tid) {
    return Proc.hasSignal(tid, "SigCgt", number);
  }

  boolean swallows(Task task, SignalInfo signal) {
    boolean opens = !opened || task.process.openingSignalPending;
    task.process.openingSignalPending = false;
    if (signal.isFault() || !(opens || isRepeat(signal)) || isCaughtBy(task.tid)) {
      return false;
    } else if (!opens && !repeatTold) {
      repeatTold = true;
      notices.accept(Signals.name(number) + " came again and is ignored: a window opens only once");
    }
    return true;
  }

  /** A later SIGABRT from {@code abort}, or SIGINT from a terminal, has its usual meaning. */
  private boolean isRepeat(SignalInfo signal) {
    boolean meaningless =
        number == Signals.USR1 || number == Signals.USR2 || Signals.isRealTime(number);
    return signal.wasSent() && (meaningless || tasks.get(signal.sender()) == null);
  }
}
