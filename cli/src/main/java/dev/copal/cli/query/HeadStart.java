package dev.copal.cli.query;

import dev.copal.sql.duckdb.Database;
import dev.copal.trace.replay.jit.CompiledRuns;
import java.sql.SQLException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/**
 * Starts DuckDB and the replay on another thread, while the main one reads the arguments and the
 * trace. Each takes about as long as a simple query.
 */
public final class HeadStart {
  private static @Nullable Future<Database> early;

  private HeadStart() {}

  public static synchronized void begin() {
    FutureTask<Database> opening = new FutureTask<>(Database::open);
    early = opening;
    // DuckDB's own threads inherit the name.
    Thread thread =
        Thread.ofPlatform()
            .name("duckdb")
            .daemon()
            .start(
                () -> {
                  opening.run();
                  CompiledRuns.prepare();
                });
    // Exiting would run DuckDB's static destructors while it is still starting.
    Runtime.getRuntime().addShutdownHook(new Thread(() -> await(thread)));
  }

  /** The empty database that {@link #begin} opened, the first time. Otherwise a new one. */
  static synchronized Database database() throws SQLException {
    Future<Database> opening = early;
    early = null;
    try {
      return opening == null ? Database.open() : opening.get();
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new SQLException("interrupted while DuckDB was starting", interrupted);
    } catch (ExecutionException wrapper) {
      switch (wrapper.getCause()) {
        case SQLException failure -> throw failure;
        case RuntimeException unchecked -> throw unchecked;
        case Error error -> throw error;
        case null, default -> throw new AssertionError(wrapper);
      }
    }
  }

  private static void await(Thread thread) {
    try {
      thread.join();
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }
}
