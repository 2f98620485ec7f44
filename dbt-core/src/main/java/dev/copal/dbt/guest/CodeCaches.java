package dev.copal.dbt.guest;

import dev.copal.base.ByteString;
import java.util.ArrayList;
import java.util.List;

/**
 * Hands out code caches, and keeps those of programs that have ended for their next runs. A build
 * or a script runs the same few programs again and again, and translating them would be most of its
 * time.
 */
public final class CodeCaches implements AutoCloseable {
  private static final int MOST_KEPT = 64;

  /** Each takes about a kilobyte of the heap. */
  private static final int MOST_TARGETS_KEPT = 400_000;

  private final int capacity;
  private boolean reuses;

  /** The latest last. */
  private final List<CodeCache> kept = new ArrayList<>();

  public CodeCaches(int capacity, boolean reuses) {
    this.capacity = capacity;
    this.reuses = reuses;
  }

  /** A cache with one user, and no translation that can run before it has been checked. */
  public CodeCache take(ByteString program) {
    for (int i = kept.size() - 1; i >= 0; i--) {
      if (kept.get(i).program.equals(program)) {
        return kept.remove(i).share();
      }
    }
    return new CodeCache(capacity, program, this);
  }

  /** Takes back a cache that its last user has left. */
  void giveBack(CodeCache cache) {
    if (!reuses) {
      cache.shared.close();
      return;
    }
    cache.putToSleep();
    kept.add(cache);
    while (kept.size() > MOST_KEPT
        || kept.stream().mapToInt(each -> each.targets().size()).sum() > MOST_TARGETS_KEPT) {
      kept.removeFirst().shared.close();
    }
  }

  @Override
  public void close() {
    reuses = false;
    kept.forEach(cache -> cache.shared.close());
    kept.clear();
  }
}
