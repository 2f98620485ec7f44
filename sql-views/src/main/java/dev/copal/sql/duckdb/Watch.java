package dev.copal.sql.duckdb;

import dev.copal.index.tables.Cancellation;

/** What ties the Java functions in a running statement to whoever runs it. */
record Watch(ScanProgress scans, Cancellation cancellation) {
  /** DuckDB binds a statement's functions on the thread that executes it. */
  static final ScopedValue<Watch> BINDING = ScopedValue.newInstance();

  private static final Cancellation NEVER_REQUESTED = new Cancellation();

  /** That of the statement being bound, or one that nobody looks at. */
  static Watch current() {
    return BINDING.isBound() ? BINDING.get() : new Watch(new ScanProgress(), NEVER_REQUESTED);
  }
}
