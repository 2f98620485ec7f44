package dev.copal.diagnosis.threads;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * Vector clocks for the threads of one address space. The trace's own time serves as each thread's
 * clock: a vector has, for each thread, the latest time of it that is known to have happened
 * before.
 */
final class Clocks {
  /** More threads share numbers, which can only hide a race. */
  static final int THREAD_BITS = 10;

  private static final long[] NOTHING = {};

  private final Map<Integer, Integer> numbers = new HashMap<>();
  private final Map<Integer, long[]> atStart = new HashMap<>();
  private final Map<Long, long[]> released = new HashMap<>();
  private final long[][] vectors = new long[1 << THREAD_BITS][];
  private int current;

  Clocks() {
    Arrays.fill(vectors, NOTHING);
  }

  int current() {
    return current;
  }

  void switchTo(int tid) {
    current = numberOf(tid);
  }

  void start(int tid, int parentTid, long time) {
    int parent = parentTid == 0 ? -1 : numberOf(parentTid);
    int number = numberOf(tid);
    vectors[number] = parent < 0 ? NOTHING : knownTo(parent, time, NOTHING);
    atStart.put(tid, vectors[number].clone());
  }

  /** Whether what one thread did at a time came before another's start. */
  boolean isBeforeStart(int tid, long time, int laterTid) {
    long[] known = atStart.getOrDefault(laterTid, NOTHING);
    int number = numberOf(tid);
    return number < known.length && known[number] >= time;
  }

  boolean isBefore(int thread, long time) {
    return thread == current
        || (thread < vectors[current].length && time <= vectors[current][thread]);
  }

  void release(long key, long time) {
    releaseFor(current, key, time);
  }

  /**
   * For a release that is only now seen to have been one. The thread may have learned more since,
   * which can only hide a race.
   */
  void releaseFor(int thread, long key, long time) {
    released.put(key, knownTo(thread, time, released.getOrDefault(key, NOTHING)));
  }

  void acquire(long key) {
    vectors[current] = join(vectors[current], released.getOrDefault(key, NOTHING));
  }

  /** The running thread has seen what another did at a time. */
  void learn(int thread, long time) {
    vectors[current] = knownTo(thread, time, vectors[current]);
  }

  /** All that any thread has done comes before all that any does next. */
  void joinAll(long time) {
    int count = Math.min(numbers.size(), vectors.length);
    for (int thread = 0; thread < count; thread++) {
      vectors[thread] = new long[count];
      Arrays.fill(vectors[thread], time);
    }
  }

  void forget(long key) {
    released.remove(key);
  }

  private long[] knownTo(int thread, long time, long[] into) {
    long own = Math.max(into.length > thread ? into[thread] : 0, time);
    long[] joined =
        join(into.length > thread ? into : Arrays.copyOf(into, thread + 1), vectors[thread]);
    joined[thread] = own;
    return joined;
  }

  /** It changes the first, if that is long enough. */
  private static long[] join(long[] into, long[] other) {
    long[] joined = into.length >= other.length ? into : Arrays.copyOf(into, other.length);
    for (int i = 0; i < other.length; i++) {
      joined[i] = Math.max(joined[i], other[i]);
    }
    return joined;
  }

  private int numberOf(int tid) {
    return numbers.computeIfAbsent(tid, _ -> numbers.size() % vectors.length);
  }
}
