package dev.copal.diagnosis.threads;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;

/** Finds threads that take the same locks in orders that could leave each waiting for the next. */
public final class LockOrder {
  private static final int LONGEST_CYCLE = 5;
  private static final int MOST_EDGES = 1 << 20;
  private static final int MOST_TRIED = 10_000;

  /** A thread took one lock while it held another, among all those that it held. */
  public record Edge(int tid, Locks.Held held, Locks.Held taken, List<Locks.Held> all) {}

  /**
   * By the addresses of the lock that was held and of the one that was taken. Two threads' are
   * enough.
   */
  private final Map<Long, Map<Long, List<Edge>>> edges = new HashMap<>();

  /** When the lock at each address was last made or destroyed. */
  private final Map<Long, Long> generations = new HashMap<>();

  private long lastStart;
  private int count;
  private int tried;

  /**
   * Notes that a thread takes a lock, and returns a cycle that this closes, starting with its own
   * edge.
   *
   * @param concurrent whether the threads of two edges could be there at the same time
   */
  public List<Edge> add(
      int tid, List<Locks.Held> held, Locks.Held taken, BiPredicate<Edge, Edge> concurrent) {
    for (Locks.Held first : held) {
      if (first.address() == taken.address()) {
        return List.of();
      }
    }
    for (Locks.Held first : held) {
      if (count >= MOST_EDGES) {
        edges.clear();
        count = 0;
      }
      List<Edge> known =
          edges
              .computeIfAbsent(first.address(), _ -> new HashMap<>())
              .computeIfAbsent(taken.address(), _ -> new ArrayList<>());
      known.removeIf(edge -> !isSame(edge.held, first) || !isSame(edge.taken, taken));
      // The same edge may be unsafe now: under fewer locks, or beside a new thread.
      known.removeIf(
          edge ->
              edge.tid == tid && (held.size() < edge.all.size() || edge.taken.time() < lastStart));
      if (known.size() < 2 && known.stream().noneMatch(edge -> edge.tid == tid)) {
        List<Edge> path = new ArrayList<>(List.of(new Edge(tid, first, taken, held)));
        known.add(path.getFirst());
        count++;
        tried = 0;
        if (closes(path, concurrent)) {
          return path;
        }
      }
    }
    return List.of();
  }

  public void threadStarted(long time) {
    lastStart = time;
  }

  /** The lock at an address is made or destroyed. */
  public void forget(long address, long time) {
    edges.remove(address);
    if (generations.size() >= MOST_EDGES) {
      generations.clear();
      edges.clear();
    }
    generations.put(address, time);
  }

  private boolean closes(List<Edge> path, BiPredicate<Edge, Edge> concurrent) {
    Locks.Held wanted = path.getLast().taken;
    if (path.size() > 1 && blocks(path.getFirst().held, wanted)) {
      return true;
    }
    for (List<Edge> from :
        path.size() == LONGEST_CYCLE
            ? List.<List<Edge>>of()
            : edges.getOrDefault(wanted.address(), Map.of()).values()) {
      for (Edge next : from) {
        if (tried++ < MOST_TRIED
            && blocks(next.held, wanted)
            && next.taken.time() > generations.getOrDefault(next.taken.address(), 0L)
            && path.stream()
                .allMatch(
                    edge ->
                        edge.tid != next.tid
                            && !excludeEachOther(edge, next)
                            && concurrent.test(edge, next))) {
          path.add(next);
          if (closes(path, concurrent)) {
            return true;
          }
          path.removeLast();
        }
      }
    }
    return false;
  }

  /** Two threads that both hold a third lock are never there together. */
  private static boolean excludeEachOther(Edge one, Edge other) {
    return one.all.stream()
        .anyMatch(mine -> other.all.stream().anyMatch(theirs -> blocks(mine, theirs)));
  }

  private static boolean blocks(Locks.Held held, Locks.Held wanted) {
    return isSame(held, wanted) && !(held.shared() && wanted.shared());
  }

  private static boolean isSame(Locks.Held one, Locks.Held other) {
    return one.address() == other.address() && one.identity() == other.identity();
  }
}
