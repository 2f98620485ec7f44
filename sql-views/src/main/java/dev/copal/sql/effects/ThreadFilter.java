package dev.copal.sql.effects;

import dev.copal.index.tables.Scope;
import dev.copal.sql.duckdb.Filter;
import dev.copal.sql.duckdb.Ranges;
import dev.copal.trace.model.GuestThread;
import java.util.List;

/** What a filter says of pid and tid. */
public record ThreadFilter(Ranges pids, Ranges tids) {
  public static ThreadFilter of(Filter filter) {
    return new ThreadFilter(filter.ranges("pid"), filter.ranges("tid"));
  }

  public boolean includes(GuestThread thread) {
    return pids.contains(thread.pid()) && tids.contains(thread.tid());
  }

  /** What to ask the index about. */
  public Scope scope() {
    List<Ranges.Range> ranges = pids.asList();
    return ranges.size() == 1 && ranges.getFirst().low() == ranges.getFirst().high()
        ? Scope.ofProcess((int) ranges.getFirst().low())
        : Scope.ANY;
  }
}
