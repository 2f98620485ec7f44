package dev.copal.diagnosis.threads;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The locks that the threads of one address space hold, and held lately. */
public final class Locks {
  /** How many changes are kept for each thread. */
  private static final int REMEMBERED = 1 << 14;

  /** {@code identity} tells it from an earlier lock at the same address. */
  public record Held(long address, long identity, long time, boolean shared) {}

  public record Holder(int tid, Held lock) {}

  private record Since(long time, List<Held> locks) {}

  public final LockOrder order = new LockOrder();

  private final Map<Integer, Deque<Since>> histories = new HashMap<>();
  private final Map<Integer, Held> wanted = new HashMap<>();

  public List<Held> heldBy(int tid) {
    return historyOf(tid).getLast().locks;
  }

  /** Their addresses; null if that is too long ago. */
  public @Nullable List<Long> heldAt(int tid, long time) {
    return historyOf(tid).reversed().stream()
        .filter(since -> since.time <= time)
        .findFirst()
        .map(since -> since.locks.stream().map(Held::address).toList())
        .orElse(null);
  }

  /** The thread asks for a lock and will wait as long as it takes, or with null, no longer does. */
  public void want(int tid, @Nullable Held lock) {
    if (lock == null) {
      wanted.remove(tid);
    } else {
      wanted.put(tid, lock);
    }
  }

  public @Nullable Held wantedBy(int tid) {
    return wanted.get(tid);
  }

  /** Those who have the lock that a thread wants. */
  public List<Holder> holdersAgainst(int tid) {
    Held lock = wanted.get(tid);
    return lock == null
        ? List.of()
        : histories.keySet().stream()
            .flatMap(
                other ->
                    heldBy(other).stream()
                        .filter(held -> held.address == lock.address)
                        .map(held -> new Holder(other, held)))
            .toList();
  }

  public void take(int tid, Held lock) {
    change(tid, lock.time, Stream.concat(heldBy(tid).stream(), Stream.of(lock)).toList());
  }

  /** Returns the lock, or null if no thread is known to hold it. */
  public @Nullable Held release(int tid, long address, long time) {
    Held own = releaseOwn(tid, address, time);
    for (Iterator<Integer> others = histories.keySet().iterator();
        own == null && others.hasNext(); ) {
      own = releaseOwn(others.next(), address, time);
    }
    return own;
  }

  private @Nullable Held releaseOwn(int tid, long address, long time) {
    List<Held> rest = new ArrayList<>(heldBy(tid));
    for (int i = rest.size() - 1; i >= 0; i--) {
      if (rest.get(i).address == address) {
        Held lock = rest.remove(i);
        change(tid, time, rest);
        return lock;
      }
    }
    return null;
  }

  private void change(int tid, long time, List<Held> locks) {
    Deque<Since> history = historyOf(tid);
    history.add(new Since(time, locks));
    if (history.size() > REMEMBERED) {
      history.removeFirst();
    }
  }

  private Deque<Since> historyOf(int tid) {
    return histories.computeIfAbsent(tid, _ -> new ArrayDeque<>(List.of(new Since(0, List.of()))));
  }
}
