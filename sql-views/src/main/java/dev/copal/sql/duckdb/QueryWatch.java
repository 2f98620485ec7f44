package dev.copal.sql.duckdb;

import dev.copal.base.Cancellation;

/** What ties the Java functions in a running statement to whoever runs it. */
record QueryWatch(ScanProgress scans, Cancellation cancellation) {
  /** DuckDB binds a statement's functions on the thread that executes it. */
  static final ScopedValue<QueryWatch> BINDING = ScopedValue.newInstance();

  private static final Cancellation NEVER_REQUESTED = new Cancellation();

  /** That of the statement being bound, or one that nobody looks at. */
  static QueryWatch current() {
    return BINDING.isBound() ? BINDING.get() : new QueryWatch(new ScanProgress(), NEVER_REQUESTED);
  }
}
