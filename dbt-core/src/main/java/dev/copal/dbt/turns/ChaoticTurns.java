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
 * Seeded schedules that a kernel would rarely make. The ready thread of highest priority runs, and
 * priorities are redrawn at preemptions. A starved thread runs only if no other can, and even then
 * only after waiting for those that sleep. One that is starved just before an access is let go when
 * another thread comes to the same memory, so that the two meet.
 *
 * <p>No draw depends on the clock or on thread ids, and a thread that a call has woken is waited
 * for, so the schedule changes only with the program's inputs and its timed or outside wake-ups.
 */
final class ChaoticTurns implements Turns {
  private static final int FEWEST_SLICE_BYTES = 256;
  private static final int FEWEST_STARVED_TURNS = 32;
  private static final int MOST_STARVED_TURNS = 1024;

  /** A long slice counts as several turns, or spinning on a starved thread would take seconds. */
  private static final int BYTES_OF_A_TURN = 1 << 15;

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
  private final Map<Task, Standing> standings = new LinkedHashMap<>();

  // Each run has a temperament, since bugs differ in the kind of schedule that shows them.
  private final double preempting;
  private final double starving;
  private final double usualSliceBytes;

  private final long started = System.nanoTime();
  private long idleNanos;
  private long turn;
  private int sliceBytes;

  /** Whether a thread may have been woken since all were last seen to be stopped or asleep. */
  private boolean unsettled;

  private @Nullable Task running;
  private boolean preempted;

  ChaoticTurns(RecorderContext machinery, long seed) {
    tasks = machinery.tasks();
    shared = machinery.shared();
    dice = new Dice(seed);
    points = new PausePoints(dice, machinery.translator());
    preempting = dice.scale(0.5, 1);
    starving = dice.scale(0.01, 0.3);
    usualSliceBytes = dice.scale(FEWEST_SLICE_BYTES, FairTurns.SLICE_BYTES);
  }

  @Override
  public void add(Task task) {
    Standing standing = standings.get(task);
    if (standing == null) {
      standing = new Standing();
      standings.put(task, standing);
      redraw(standing);
      points.threadStarted(task);
    } else if (task.equals(running) && !preempted) {
      turn += shared.isFull() ? sliceBytes / BYTES_OF_A_TURN : 0;
      redraw(standing);
    }
    running = task.equals(running) ? null : running;
    standing.ready = true;
  }

  @Override
  public boolean isEmpty() {
    return standings.values().stream().noneMatch(standing -> standing.ready);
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
    Map.Entry<Task, Standing> best = best();
    Task task = best.getKey();
    best.getValue().ready = false;
    best.getValue().starvedUntilTurn = 0;
    best.getValue().pending = null;
    running = task;
    preempted = false;
    sliceBytes = FairTurns.LONE_SLICE_BYTES;
    if (!tasks.isAlone() && task.state == Task.State.READY) {
      turn++;
      boolean contested =
          standings.values().stream()
              .anyMatch(other -> other.ready && other.starvedUntilTurn <= turn);
      sliceBytes =
          contested
              ? (int) dice.scale(FEWEST_SLICE_BYTES, 4 * usualSliceBytes)
              : FairTurns.SLICE_BYTES;
      if (dice.chance(STIRRING)) {
        points.stir(task);
      }
    }
    return task;
  }

  @Override
  public int sliceBytes() {
    return sliceBytes;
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
    Standing standing = Objects.requireNonNull(standings.get(task));
    SharedAccess.Pending access = point.access == null ? null : point.access.madeBy(task);
    boolean second = access != null && standing.followsUp(access);
    double worth = point.weight * (standing.reachesFirstTime(task.pc(), access) ? 1 : SEEN_BEFORE);
    Standing rival = access == null ? null : rivalFor(access);
    if (rival != null) {
      preempted = dice.chance(second ? RIVAL_BETWEEN_TWO : RIVAL_FIRST);
      if (preempted) {
        starve(standing, 1);
        standing.patienceNanos = 0;
        rival.priority = 1;
        rival.starvedUntilTurn = 0;
      }
    } else {
      worth *= access == null ? NO_ACCESS : second ? 1 : access.writes() ? LONE_WRITE : LONE_READ;
      worth *= access != null && access.internal() ? INTERNAL : 1;
      preempted = dice.chance(preempting * Math.min(1, 2 * Math.sqrt(worth)));
      if (preempted) {
        starve(standing, worth);
      }
    }
    standing.pending = preempted ? access : null;
    return preempted;
  }

  private @Nullable Standing rivalFor(SharedAccess.Pending access) {
    return standings.values().stream()
        .filter(other -> other.ready && access.racesWith(other.pending))
        .findFirst()
        .orElse(null);
  }

  private void redraw(Standing standing) {
    if (tasks.isAlone()) {
      return;
    } else if (dice.chance(starving)) {
      starve(standing, dice.scale(NO_ACCESS, 1));
    } else {
      standing.priority = dice.fraction();
    }
  }

  /** When all are starved, the one whose place is least worth keeping tends to go on. */
  private void starve(Standing standing, double worth) {
    standing.priority = -worth * dice.fraction();
    standing.starvedUntilTurn = turn + (long) dice.scale(FEWEST_STARVED_TURNS, MOST_STARVED_TURNS);
    standing.patienceNanos = (long) dice.scale(SHORTEST_WAIT_NANOS, LONGEST_WAIT_NANOS);
  }

  private Map.Entry<Task, Standing> best() {
    return standings.entrySet().stream()
        .filter(entry -> entry.getValue().ready)
        .max(
            Map.Entry.comparingByValue(
                Comparator.comparing((Standing standing) -> standing.starvedUntilTurn <= turn)
                    .thenComparingDouble(standing -> standing.priority)))
        .orElseThrow();
  }

  /** The stop of the oldest thread that has one, once each is stopped or asleep in its call. */
  private @Nullable Stop stopInOrder() {
    standings.keySet().removeIf(task -> !task.equals(tasks.get(task.tid)));
    if (!unsettled) {
      return null;
    }
    for (Task task : List.copyOf(standings.keySet())) {
      if (task.state == Task.State.IN_SYSCALL) {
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
  private @Nullable Stop awaitSleepers(Standing starved) {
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
    if (task.state != Task.State.IN_SYSCALL || call == null) {
      return false;
    }
    return switch (call.number) {
      case Syscall.FUTEX -> !Futex.waitsForEver(call.arguments);
      case Syscall.WAIT4, Syscall.WAITID, Syscall.VFORK -> false;
      default -> true;
    };
  }
}
