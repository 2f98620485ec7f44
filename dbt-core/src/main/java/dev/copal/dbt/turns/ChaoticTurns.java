package dev.copal.dbt.turns;

import dev.copal.base.syscalls.Futex;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.guest.CodeCache;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.SharedLog;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.linux.Stop;
import dev.copal.instrument.GuestCode;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Chaos scheduling: random schedules, drawn from a seed, that a kernel would rarely make.
 *
 * <p>The ready thread of highest priority runs, and priorities are redrawn at preemptions. A thread
 * may be starved for some turns. It then runs only if no other can, and even then only after
 * waiting a while for those that sleep. If a thread is starved just before a memory access, it is
 * let go when another thread, its rival, comes to the same memory. That makes the two accesses
 * race.
 *
 * <p>No draw depends on the clock or on thread ids, and a thread that a call has woken is waited
 * for. So the schedule changes only with the program's inputs and its timed or outside wake-ups.
 */
final class ChaoticTurns implements Turns {
  private static final int FEWEST_TURN_BYTES = 256;
  private static final int FEWEST_STARVED_TURNS = 32;
  private static final int MOST_STARVED_TURNS = 1024;

  /**
   * Starvation lasts for a number of turns, and a long turn counts as several. Otherwise a thread
   * that spins on a starved one would do so for seconds.
   */
  private static final int BYTES_COUNTED_AS_ONE_TURN = 1 << 15;

  // Chances, and factors of them.
  private static final double RIVAL_BETWEEN_TWO = 0.75;
  private static final double RIVAL_FIRST = 0.15;
  private static final double SEEN_BEFORE = 0.1;
  private static final double LONE_WRITE = 0.7;
  private static final double LONE_READ = 0.05;
  private static final double NO_ACCESS = 0.02;
  private static final double INTERNAL = 0.02;
  private static final double STIRRING = 0.125;

  private static final double SHORTEST_WAIT_NANOS = 10e6;
  private static final double LONGEST_WAIT_NANOS = 400e6;
  private static final Duration POLL = Duration.ofNanos(200_000);

  /** Beyond one longest wait, how much of the time may go in waiting for sleepers. */
  private static final double IDLE_SHARE = 0.2;

  private final PausePoints points;
  private final Tasks tasks;
  private final SharedLog shared;
  private final Dice dice;
  private final Map<Task, ThreadSchedule> schedules = new LinkedHashMap<>();

  // These rates are drawn once for each run, since bugs differ in the kind of schedule that shows
  // them.
  private final double preempting;
  private final double starving;
  private final double usualTurnBytes;

  private final long started = System.nanoTime();
  private long idleNanos;
  private long turn;
  private int turnBytes;

  /** Whether a thread may have been woken since all were last seen to be stopped or asleep. */
  private boolean unsettled;

  private @Nullable Task running;
  private boolean preempted;

  ChaoticTurns(RecorderContext context, long seed) {
    tasks = context.tasks();
    shared = context.sharedLog();
    dice = new Dice(seed);
    points = new PausePoints(dice, context.translator());
    preempting = dice.scale(0.5, 1);
    starving = dice.scale(0.01, 0.3);
    usualTurnBytes = dice.scale(FEWEST_TURN_BYTES, FairTurns.TURN_BYTES);
  }

  @Override
  public void add(Task task) {
    ThreadSchedule schedule = schedules.get(task);
    if (schedule == null) {
      schedule = new ThreadSchedule();
      schedules.put(task, schedule);
      redraw(schedule);
      points.threadStarted(task);
    } else if (task.equals(running) && !preempted) {
      turn += shared.isFull() ? turnBytes / BYTES_COUNTED_AS_ONE_TURN : 0;
      redraw(schedule);
    }
    running = task.equals(running) ? null : running;
    schedule.ready = true;
  }

  @Override
  public boolean isEmpty() {
    return schedules.values().stream().noneMatch(schedule -> schedule.ready);
  }

  @Override
  public @Nullable Stop pendingStop() {
    if (tasks.isAlone() && !isEmpty()) {
      return null;
    }
    unsettled |= !preempted;
    Stop stop = stopInOrder();
    if (stop == null) {
      stop = tasks.take(_ -> true, isEmpty());
    }
    if (stop == null && !isEmpty()) {
      stop = awaitSleepers(best().getValue());
    }
    unsettled = stop != null;
    return stop;
  }

  @Override
  public Task next() {
    Map.Entry<Task, ThreadSchedule> best = best();
    Task task = best.getKey();
    best.getValue().ready = false;
    best.getValue().starvedUntilTurn = 0;
    best.getValue().pending = null;
    running = task;
    preempted = false;
    turnBytes = FairTurns.LONE_TURN_BYTES;
    if (!tasks.isAlone() && task.state == Task.RunState.READY) {
      turn++;
      boolean contested =
          schedules.values().stream()
              .anyMatch(other -> other.ready && other.starvedUntilTurn <= turn);
      turnBytes =
          contested
              ? (int) dice.scale(FEWEST_TURN_BYTES, 4 * usualTurnBytes)
              : FairTurns.TURN_BYTES;
      if (dice.chance(STIRRING)) {
        points.stir(task);
      }
    }
    return task;
  }

  @Override
  public int turnBytes() {
    return turnBytes;
  }

  @Override
  public GuestCode cut(CodeCache cache, GuestCode code) {
    return points.cut(cache, code);
  }

  @Override
  public boolean preempts(Task task) {
    PausePoints.Point point = points.reached(task, tasks.isAlone());
    if (point == null) {
      return false;
    }
    ThreadSchedule schedule = Objects.requireNonNull(schedules.get(task));
    SharedAccess.Pending access = point.access == null ? null : point.access.madeBy(task);
    boolean second = access != null && schedule.followsUp(access);
    double worth = point.weight * (schedule.reachesFirstTime(task.pc(), access) ? 1 : SEEN_BEFORE);
    ThreadSchedule rival = access == null ? null : rivalFor(access);
    if (rival != null) {
      preempted = dice.chance(second ? RIVAL_BETWEEN_TWO : RIVAL_FIRST);
      if (preempted) {
        starve(schedule, 1);
        schedule.patienceNanos = 0;
        rival.priority = 1;
        rival.starvedUntilTurn = 0;
      }
    } else {
      worth *= access == null ? NO_ACCESS : second ? 1 : access.writes() ? LONE_WRITE : LONE_READ;
      worth *= access != null && access.internal() ? INTERNAL : 1;
      preempted = dice.chance(preempting * Math.min(1, 2 * Math.sqrt(worth)));
      if (preempted) {
        starve(schedule, worth);
      }
    }
    schedule.pending = preempted ? access : null;
    return preempted;
  }

  private @Nullable ThreadSchedule rivalFor(SharedAccess.Pending access) {
    return schedules.values().stream()
        .filter(other -> other.ready && access.racesWith(other.pending))
        .findFirst()
        .orElse(null);
  }

  private void redraw(ThreadSchedule schedule) {
    if (tasks.isAlone()) {
      return;
    } else if (dice.chance(starving)) {
      starve(schedule, dice.scale(NO_ACCESS, 1));
    } else {
      schedule.priority = dice.fraction();
    }
  }

  /**
   * Starves a thread. {@code worth}, from 0 to 1, is how likely its present place is to show a
   * race. When all threads are starved, the one of least worth tends to go on.
   */
  private void starve(ThreadSchedule schedule, double worth) {
    schedule.priority = -worth * dice.fraction();
    schedule.starvedUntilTurn = turn + (long) dice.scale(FEWEST_STARVED_TURNS, MOST_STARVED_TURNS);
    schedule.patienceNanos = (long) dice.scale(SHORTEST_WAIT_NANOS, LONGEST_WAIT_NANOS);
  }

  private Map.Entry<Task, ThreadSchedule> best() {
    return schedules.entrySet().stream()
        .filter(entry -> entry.getValue().ready)
        .max(
            Map.Entry.comparingByValue(
                Comparator.comparing((ThreadSchedule schedule) -> schedule.starvedUntilTurn <= turn)
                    .thenComparingDouble(schedule -> schedule.priority)))
        .orElseThrow();
  }

  /** The stop of the oldest thread that has one, once each is stopped or asleep in its call. */
  private @Nullable Stop stopInOrder() {
    schedules.keySet().removeIf(task -> !task.equals(tasks.get(task.tid)));
    if (!unsettled) {
      return null;
    }
    for (Task task : List.copyOf(schedules.keySet())) {
      if (task.state == Task.RunState.IN_SYSCALL) {
        tasks.waitWhileRunning(task);
        Stop stop = tasks.take(each -> each.tid() == task.tid, false);
        if (stop != null) {
          return stop;
        }
      }
    }
    return null;
  }

  /** Keeps a starved thread waiting while another may yet wake by itself. */
  private @Nullable Stop awaitSleepers(ThreadSchedule starved) {
    if (starved.starvedUntilTurn <= turn
        || tasks.all().stream().noneMatch(ChaoticTurns::mayWakeByItself)) {
      return null;
    }
    Stop stop = null;
    while (stop == null && starved.patienceNanos > 0 && mayIdle()) {
      long before = System.nanoTime();
      LockSupport.parkNanos(POLL.toNanos());
      long waited = System.nanoTime() - before;
      starved.patienceNanos -= waited;
      idleNanos += waited;
      stop = tasks.take(_ -> true, false);
    }
    return stop;
  }

  private boolean mayIdle() {
    return idleNanos < LONGEST_WAIT_NANOS + IDLE_SHARE * (System.nanoTime() - started);
  }

  private static boolean mayWakeByItself(Task task) {
    GuestSyscall call = task.call;
    if (task.state != Task.RunState.IN_SYSCALL || call == null) {
      return false;
    }
    return switch (call.number) {
      case Syscall.FUTEX -> !Futex.waitsForEver(call.arguments);
      case Syscall.WAIT4, Syscall.WAITID, Syscall.VFORK -> false;
      default -> true;
    };
  }
}
