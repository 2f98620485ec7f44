package dev.copal.viewer;

import dev.copal.program.Program;
import dev.copal.sql.catalog.Catalog;
import dev.copal.sql.duckdb.Database;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * The locked-down databases of a trace. The SQL pane has one of its own, so that nothing typed
 * there can change what the page shows or which files are served.
 */
final class Databases implements AutoCloseable {
  enum User {
    /** A browser makes six requests at once, and one that it gave up may still be running. */
    PAGE(12),
    /** One, so that variables and temporary tables last from statement to statement. */
    PANE(1);

    private final int connections;

    User(int connections) {
      this.connections = connections;
    }
  }

  /** Something done with a borrowed connection. */
  interface Work<T> {
    T on(Connection connection) throws SQLException;
  }

  private static final class Pool {
    final Database database;
    final List<Connection> all;
    final BlockingQueue<Connection> idle;

    Pool(Program program, User user) throws SQLException {
      database = Catalog.open(program);
      all = database.lockDown(user.connections);
      idle = new LinkedBlockingQueue<>(all);
    }
  }

  private final Program program;
  private final Map<User, Pool> pools = new EnumMap<>(User.class);

  Databases(Program program) throws SQLException {
    this.program = program;
    pools.put(User.PAGE, new Pool(program, User.PAGE));
  }

  /** Waits for a connection. */
  <T> T use(User user, Work<T> work) throws SQLException {
    Pool pool = pool(user);
    Connection connection;
    try {
      connection = pool.idle.take();
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
      throw new SQLException("the viewer is stopping", stopping);
    }
    try {
      return work.on(connection);
    } finally {
      pool.idle.add(connection);
    }
  }

  /** How far a scan, such as the one that finds the calls, has come. Empty if there is none. */
  OptionalDouble scanProgress() {
    return program.scanProgress();
  }

  private synchronized Pool pool(User user) throws SQLException {
    Pool pool = pools.get(user);
    if (pool == null) {
      pool = new Pool(program, user);
      pools.put(user, pool);
    }
    return pool;
  }

  @Override
  public synchronized void close() throws SQLException {
    for (Pool pool : pools.values()) {
      for (Connection connection : pool.all) {
        connection.close();
      }
      pool.database.close();
    }
  }
}
