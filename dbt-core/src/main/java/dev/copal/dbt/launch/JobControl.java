package dev.copal.dbt.launch;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.guest.GuestProcess;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.linux.Libc;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.SignalInfo;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes the recorder behave towards the user's shell as the guest would. A signal from the terminal
 * reaches both of them, so the recorder does not pass it on. A signal that is sent to the recorder
 * alone is forwarded to the guest. When the guest stops, so does the recorder.
 */
public final class JobControl {
  private static final List<Integer> FORWARDED =
      List.of(
          Signals.HUP,
          Signals.INT,
          Signals.TERM,
          Signals.USR1,
          Signals.USR2,
          Signals.ALRM,
          Signals.VTALRM,
          Signals.PROF,
          Signals.IO,
          Signals.PWR);
  private static final List<Integer> IGNORED =
      List.of(Signals.QUIT, Signals.TSTP, Signals.TTIN, Signals.TTOU);

  /** Others that can open the window when sent to us. The rest mean something to the JVM. */
  private static final List<Integer> HEARD = List.of(Signals.URG, Signals.WINCH);

  /** A signal that the guest gets this close to ours was sent to the whole process group. */
  private static final Duration SAME_SIGNAL = Duration.ofMillis(200);

  /** How long those that an interrupted first process leaves behind have to clean up. */
  private static final Duration GRACE = Duration.ofSeconds(3);

  public final WindowSwitch windows = new WindowSwitch();
  private final Interruption interruption = new Interruption();
  private final int self = (int) ProcessHandle.current().pid();
  private final GuestProcess first;
  private final AtomicLongArray lastSeen = new AtomicLongArray(Signals.LAST + 1);
  private volatile List<Integer> recipients;
  private volatile boolean killRequested;
  private volatile int passedOn;
  private boolean active;
  private boolean saveWanted;
  private int stopSignal;

  private volatile @Nullable OpeningSignal opening;

  public JobControl(GuestProcess first) {
    this.first = first;
    recipients = List.of(first.pid);
  }

  /** Lets the signals that {@link #activate} took over end or stop this process again. */
  public static void restoreDefaults() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment byDefault = arena.allocate(Signals.ACTION_BYTES, Long.BYTES);
      Stream.concat(FORWARDED.stream(), IGNORED.stream())
          .forEach(
              signal ->
                  Libc.syscall(Syscall.RT_SIGACTION, signal, byDefault.address(), 0, Long.BYTES));
    }
  }

  /** Takes over this process's signals. */
  public void activate() {
    active = true;
    FORWARDED.forEach(signal -> handle(signal, this::forward));
    var _ =
        interruption.fatal.thenAccept(
            signal -> Thread.ofPlatform().daemon().start(() -> endTheRest(signal)));
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment ignore = arena.allocate(Signals.ACTION_BYTES, Long.BYTES);
      ignore.set(JAVA_LONG, 0, Signals.IGNORE);
      for (int signal : IGNORED) {
        Libc.syscall(Syscall.RT_SIGACTION, signal, ignore.address(), 0, Long.BYTES);
      }
    }
  }

  /** Makes a signal toggle windows, whether the guest gets it or this process does. */
  public OpeningSignal toggleWindowsOn(int number, Tasks tasks, Consumer<String> notices) {
    OpeningSignal signal = new OpeningSignal(number, tasks, windows, notices);
    opening = signal;
    windows.listen();
    if (active && HEARD.contains(number)) {
      handle(number, this::forward);
    }
    return signal;
  }

  /** For a recorder that does not stand in for its guest, and so passes nothing on. */
  public void hear(OpeningSignal signal) {
    boolean free = FORWARDED.contains(signal.number) || HEARD.contains(signal.number);
    if (free && !Interruption.SIGNALS.contains(signal.number)) {
      handle(signal.number, _ -> signal.received(OpeningSignal.RECORDER));
    }
  }

  /** Whether the guest must not get a signal, because {@link OpeningSignal} swallows it. */
  public boolean withholds(Task task, SignalInfo signal) {
    OpeningSignal awaited = opening;
    if (awaited != null && signal.number() == awaited.number) {
      seen(signal.number());
      return awaited.swallows(task, signal);
    }
    return false;
  }

  /** Whether a thread has to stay traced after the window, for {@link #withholds} to protect it. */
  public boolean guards(Task task) {
    OpeningSignal awaited = opening;
    return awaited != null && !awaited.isCaughtBy(task.tid);
  }

  /** The first process has stopped, and is no longer traced. */
  public void stoppedUntraced(int signal) {
    if (active && (signal != Signals.STOP || Proc.statField(self, Proc.TERMINAL) != 0)) {
      stopAlong();
    }
  }

  /** Once the first process has ended, signals go to those that it left running. */
  public void processesChanged(Tasks tasks) {
    if (first.threads.isEmpty()) {
      recipients = tasks.all().stream().map(task -> task.process.pid).distinct().toList();
      if (first.end != null) {
        interruption.firstEnded(first.end);
      }
    }
  }

  /** The processes that are still running although the first one has ended. */
  public List<Integer> leftBehind() {
    List<Integer> now = recipients;
    return now.contains(first.pid) ? List.of() : now;
  }

  /** Once the run is over: what cut it short from outside, or empty. */
  public String interruption() {
    return interruption.why(active);
  }

  /**
   * Whether the log should be written out now. It is true once after the guest gets SIGTERM, since
   * a SIGKILL may follow if the guest does not exit.
   */
  public boolean wantsSaving() {
    boolean wanted = saveWanted;
    saveWanted = false;
    return wanted;
  }

  /** Kills one process, which wakes the scheduler to see to the rest. */
  public void requestKill(String why) {
    killRequested = true;
    List<Integer> alive = recipients;
    if (!alive.isEmpty()) {
      interruption.because(why);
    }
    alive.forEach(pid -> Libc.kill(pid, Signals.KILL));
  }

  public void killIfRequested(Tasks tasks) {
    if (killRequested) {
      tasks.all().forEach(task -> Libc.kill(task.process.pid, Signals.KILL));
    }
  }

  public void seen(int signal) {
    long now = System.nanoTime();
    saveWanted |= signal == Signals.TERM && now - lastSeen.get(signal) > GRACE.toNanos();
    lastSeen.set(signal, now);
  }

  public void stopped(Task task, int signal) {
    if (task.process.equals(first)) {
      stopSignal = signal;
    }
  }

  /**
   * Stops the recorder too if the guest has stopped. Call it when no thread can run.
   *
   * <p>SIGSTOP need not come from a shell, and whoever sent it may continue just the guest. So we
   * follow that signal only on a terminal, and only when all of the guest's processes are stopped,
   * so that none of them could send the SIGCONT.
   */
  public void idle(Tasks tasks, Runnable beforeStopping) {
    if (!active || stopSignal == 0 || first.threads.isEmpty() || !allStopped(first.threads)) {
      return;
    }
    boolean follow =
        stopSignal != Signals.STOP
            || (allStopped(tasks.all()) && Proc.statField(self, Proc.TERMINAL) != 0);
    stopSignal = 0;
    if (follow) {
      beforeStopping.run();
      stopAlong();
    }
  }

  /**
   * Ends the processes that an interrupted first process left behind. They get the signal unless
   * they have had it as members of the group, and are killed after a time.
   */
  private void endTheRest(int signal) {
    LockSupport.parkNanos(SAME_SIGNAL.toNanos());
    if (passedOn == signal) {
      recipients.forEach(pid -> Libc.kill(pid, signal));
    }
    LockSupport.parkNanos(GRACE.toNanos());
    requestKill("");
  }

  private void stopAlong() {
    Libc.syscall(Syscall.TGKILL, self, Libc.syscall(Syscall.GETTID, 0, 0), Signals.STOP, 0);
    Libc.kill(first.pid, Signals.CONT);
  }

  private static boolean allStopped(Collection<Task> tasks) {
    return tasks.stream().allMatch(task -> task.state == Task.RunState.STOPPED);
  }

  private void forward(int signal) {
    boolean typed =
        signal == Signals.INT
            && Proc.statField(self, Proc.FOREGROUND_GROUP)
                == Proc.statField(self, Proc.PROCESS_GROUP)
            && recipients.equals(List.of(first.pid));
    long arrived = System.nanoTime();
    OpeningSignal awaited = opening;
    // A second Ctrl-C or SIGTERM means what it usually does.
    boolean opens =
        awaited != null
            && signal == awaited.number
            && !(awaited.hasOpened() && Interruption.SIGNALS.contains(signal));
    if (opens && awaited != null) {
      awaited.received(OpeningSignal.RECORDER);
    } else if (Interruption.SIGNALS.contains(signal)) {
      interruption.heard(signal);
    }
    LockSupport.parkNanos(SAME_SIGNAL.toNanos());
    if (!typed && arrived - lastSeen.get(signal) > SAME_SIGNAL.toNanos()) {
      passedOn = signal;
      recipients.stream()
          .filter(pid -> awaited == null || !opens || awaited.isCaughtBy(pid))
          .forEach(pid -> Libc.kill(pid, signal));
    }
  }

  /** By reflection, because javac's warning about sun.misc.Signal cannot be turned off. */
  private static void handle(int signal, IntConsumer action) {
    try {
      Class<?> signalType = Class.forName("sun.misc.Signal");
      Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
      Object handler =
          Proxy.newProxyInstance(
              handlerType.getClassLoader(),
              new Class<?>[] {handlerType},
              (_, _, _) -> {
                action.accept(signal);
                return null;
              });
      String name = Signals.name(signal).substring("SIG".length());
      signalType
          .getMethod("handle", signalType, handlerType)
          .invoke(null, signalType.getConstructor(String.class).newInstance(name), handler);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("this JVM cannot handle signals", e);
    }
  }
}
