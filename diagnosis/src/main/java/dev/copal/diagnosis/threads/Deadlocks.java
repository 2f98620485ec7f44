package dev.copal.diagnosis.threads;

import dev.copal.base.syscalls.Futex;
import dev.copal.diagnosis.findings.Deed;
import dev.copal.diagnosis.findings.Finding;
import dev.copal.diagnosis.findings.FindingKind;
import dev.copal.diagnosis.findings.Subject;
import dev.copal.diagnosis.findings.Witness;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.diagnosis.scene.Witnesses;
import dev.copal.index.lookup.memory.Access;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.program.Program;
import dev.copal.trace.model.GuestThread;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Says which of the threads that were blocked when their process ended could never have gone on.
 */
public final class Deadlocks {
  /**
   * A thread in a futex wait that has no timeout.
   *
   * @param wanted the POSIX lock that it asked for, if that is known
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
  public record Waiter(
      GuestThread thread,
      long time,
      long[] futex,
      Locks.@Nullable Held wanted,
      List<Locks.Holder> holders) {}

  /**
   * The waiters of a process.
   *
   * @param exits when each of its threads that had ended did so
   * @param complete whether no thread was left to run
   */
  public record Standstill(List<Waiter> waiters, Map<Integer, Long> exits, boolean complete) {}

  /**
   * What a waiter waits for, and if that is a lock or a thread, which thread it depends on and when
   * that took the lock.
   */
  private record Wait(Waiter waiter, Witness witness, int on, long takenAt) {}

  private static final Pattern LOCKING =
      Pattern.compile("(?i).*(mutex|rwlock|lock_contended|lll_lock).*");
  private static final Pattern CONDITION = Pattern.compile("(?i).*cond.*wait.*");

  /** What the word of a futex-based mutex holds while a thread waits for it. */
  private static final int CONTENDED = 2;

  private static final int MOST_WRITES = 1000;

  private final Scene scene;
  private final Witnesses witnesses;

  public Deadlocks(Program program) {
    scene = new Scene(program);
    witnesses = new Witnesses(program);
  }

  public List<Finding> in(Standstill standstill) {
    // Idle workers wait at the end of most runs, and telling what for takes their stacks.
    if (!standstill.complete
        && standstill.waiters.stream()
            .noneMatch(waiter -> waiter.wanted != null || waiter.futex[2] == CONTENDED)) {
      return List.of();
    }
    Map<Integer, Wait> waits = new LinkedHashMap<>();
    standstill.waiters.stream()
        .sorted(Comparator.comparingLong(Waiter::time).reversed())
        .forEach(waiter -> waits.put(waiter.thread.tid(), waitOf(waiter, standstill)));
    List<Finding> findings = new ArrayList<>();
    Set<Integer> told = new HashSet<>();
    for (Wait wait : waits.values()) {
      List<Wait> chain = new ArrayList<>();
      Wait next = wait;
      for (; next != null && !chain.contains(next); next = waits.get(next.on)) {
        chain.add(next);
      }
      boolean orphaned = wait.takenAt >= 0 && standstill.exits.containsKey(wait.on);
      if ((wait.equals(next) || orphaned) && told.add(wait.on)) {
        chain.forEach(each -> told.add(each.on));
        findings.add(
            tell(
                chain,
                orphaned
                    ? List.of(witnesses.at(Deed.ENDS, standstill.exits.getOrDefault(wait.on, 0L)))
                    : List.of()));
      }
    }
    if (findings.isEmpty()
        && standstill.complete
        && waits.values().stream()
            .allMatch(wait -> wait.on != 0 || Futex.isPrivate(wait.waiter.futex))) {
      findings.add(
          tell(
              waits.values().stream()
                  .sorted(
                      Comparator.comparing(wait -> wait.witness.deed() == Deed.WAITS_FOR_THREAD))
                  .toList(),
              List.of()));
    }
    return findings;
  }

  private Finding tell(List<Wait> waits, List<Witness> ending) {
    List<Witness> story = new ArrayList<>();
    for (Wait wait : waits) {
      story.add(wait.witness);
      if (wait.takenAt >= 0) {
        story.add(witnesses.at(Deed.LOCKS, wait.takenAt).about(wait.witness.object(), null));
      }
    }
    story.addAll(ending);
    Witness error = story.removeFirst();
    Witness cause = waits.getFirst().takenAt >= 0 ? story.removeFirst() : null;
    return new Finding(
        FindingKind.DEADLOCK, Objects.requireNonNull(error.object()), 1, error, cause, story);
  }

  private Wait waitOf(Waiter waiter, Standstill standstill) {
    long word = waiter.futex[0];
    Witness plain = witnesses.at(Deed.WAITS, waiter.time);
    List<String> functions =
        plain.stack().stream()
            .takeWhile(place -> !place.isOwn())
            .map(place -> String.valueOf(place.function()))
            .toList();
    if (waiter.wanted != null && !waiter.holders.isEmpty()) {
      Locks.Holder holder = waiter.holders.getFirst();
      return new Wait(
          waiter, forLock(waiter, waiter.wanted.address()), holder.tid(), holder.lock().time());
    }
    int joined =
        standstill.waiters.stream()
            .mapToInt(other -> other.thread.tid())
            .filter(tid -> tid == (int) waiter.futex[2])
            .findFirst()
            .orElse(0);
    if (joined != 0) {
      return new Wait(
          waiter,
          witnesses
              .at(Deed.WAITS_FOR_THREAD, waiter.time)
              .about(new Subject(Subject.Sort.THREAD, null, joined, 0, 0), null),
          joined,
          -1);
    }
    boolean locking =
        functions.stream().anyMatch(LOCKING.asMatchPredicate())
            && (functions.stream().noneMatch(CONDITION.asMatchPredicate())
                || waiter.futex[2] == CONTENDED);
    Access taken = locking ? taking(waiter.thread.space(), word) : null;
    return taken != null
        ? new Wait(waiter, forLock(waiter, word), taken.tick().thread().tid(), taken.time())
        : new Wait(waiter, plain.about(witnesses.subjectAt(waiter.time, word), null), 0, -1);
  }

  private Witness forLock(Waiter waiter, long lock) {
    return witnesses
        .at(Deed.WAITS_FOR_LOCK, waiter.time)
        .about(witnesses.subjectAt(waiter.time, lock), null);
  }

  /** The write that last turned a lock's word from 0 to something else, unless it is 0 again. */
  private @Nullable Access taking(int space, long word) {
    Memory memory = scene.recording.memory();
    Access write = memory.lastWrite(space, word, Integer.BYTES, scene.recording.endTime());
    for (int i = 0; write != null && (int) write.value() != 0 && i < MOST_WRITES; i++) {
      if (memory.read(space, word, Integer.BYTES, write.time()).value() == 0) {
        return write;
      }
      write = memory.lastWrite(space, word, Integer.BYTES, write.time());
    }
    return null;
  }
}
