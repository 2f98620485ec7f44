package dev.copal.dbt.launch;

import dev.copal.base.linux.Signals;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.SignalInfo;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Consumer;

/**
 * The signal that opens and closes windows. It is meant for the recorder, so a process without a
 * handler does not get it, however often it is sent. Otherwise it would die of it.
 */
public final class OpeningSignal {
  /** In place of a process: the recorder itself got it. */
  static final int RECORDER = 0;

  /** Copies that different processes get this close together were sent to their whole group. */
  private static final long SAME_SIGNAL_NANOS = Duration.ofMillis(200).toNanos();

  final int number;
  private final Tasks tasks;
  private final WindowSwitch windows;
  private final Consumer<String> notices;
  private final int self = (int) ProcessHandle.current().pid();

  /** A held signal is seen twice. Each is listed with whether it was meant for the recorder. */
  private final Map<SignalInfo, Boolean> seen = new WeakHashMap<>();

  private final Set<Integer> receivers = new HashSet<>();
  private long toggledAt;
  private boolean hasOpened;
  private boolean over;
  private boolean overTold;

  OpeningSignal(int number, Tasks tasks, WindowSwitch windows, Consumer<String> notices) {
    this.number = number;
    this.tasks = tasks;
    this.windows = windows;
    this.notices = notices;
  }

  /**
   * Call it while every thread is stopped, just after a toggle. If the signal was sent to the whole
   * group, copies of it may still be pending in some processes.
   */
  public void ignoreCopies() {
    for (Task task : tasks.all()) {
      task.process.openingSignalPending |= Proc.isPending(task.tid, number);
    }
  }

  public void recordingStarts() {
    notices.accept(Signals.name(number) + " has opened the window");
  }

  /** From now on it is still kept from the program, but opens nothing. */
  public synchronized void noMoreWindows() {
    over = true;
  }

  boolean isCaughtBy(int tid) {
    return Proc.hasSignal(tid, "SigCgt", number);
  }

  /** Takes note of a signal that a thread is about to get, and says whether it must not. */
  boolean swallows(Task task, SignalInfo signal) {
    boolean ours = seen.computeIfAbsent(signal, _ -> arrives(task, signal));
    return ours && !signal.isFault() && !isCaughtBy(task.tid);
  }

  private boolean arrives(Task task, SignalInfo signal) {
    boolean copy =
        task.process.openingSignalPending || (signal.wasSent() && signal.sender() == self);
    task.process.openingSignalPending = false;
    if (!copy && hasOpened() && !isRepeat(signal)) {
      return false;
    } else if (!copy) {
      received(task.process.pid);
    }
    return true;
  }

  synchronized boolean hasOpened() {
    return hasOpened;
  }

  synchronized void received(int pid) {
    long now = System.nanoTime();
    if (hasOpened && now - toggledAt < SAME_SIGNAL_NANOS && receivers.add(pid)) {
      return;
    } else if (over && !overTold) {
      overTold = true;
      notices.accept(Signals.name(number) + " came again and is ignored: no more windows open");
    }
    hasOpened = true;
    toggledAt = now;
    receivers.clear();
    receivers.add(pid);
    windows.toggle(Signals.name(number));
  }

  /** A later SIGABRT from {@code abort}, or SIGINT from a terminal, has its usual meaning. */
  private boolean isRepeat(SignalInfo signal) {
    boolean meaningless =
        number == Signals.USR1 || number == Signals.USR2 || Signals.isRealTime(number);
    return signal.wasSent() && (meaningless || tasks.get(signal.sender()) == null);
  }
}
