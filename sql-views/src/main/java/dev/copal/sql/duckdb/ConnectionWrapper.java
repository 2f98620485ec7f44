package dev.copal.sql.duckdb;

import dev.copal.base.Cancellation;
import dev.copal.sql.text.Numbers;
import dev.copal.sql.text.SqlScript;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Wraps a connection so that it and its statements read hex literals and say why queries fail. */
final class ConnectionWrapper implements InvocationHandler {
  /** The methods of Connection and Statement whose first parameter, if they have one, is SQL. */
  private static final Set<String> TAKE_SQL =
      Set.of(
          "addBatch",
          "execute",
          "executeLargeUpdate",
          "executeQuery",
          "executeUpdate",
          "nativeSQL",
          "prepareCall",
          "prepareStatement");

  /** All that the driver says when a streaming query fails before it has returned a row. */
  private static final String LOST_ERROR = "Invalid Input Error: Invalid result set";

  /** An intercepted call, which can be made again. */
  private static final class Call {
    final Method method;
    final @Nullable Object[] arguments;

    Call(Method method, @Nullable Object @Nullable [] arguments) throws SQLException {
      this.method = method;
      this.arguments = arguments == null ? new Object[0] : arguments;
      String sql = sql();
      if (sql != null) {
        this.arguments[0] = Numbers.rewriteHexLiterals(sql);
      }
    }

    @Nullable String sql() {
      return arguments.length > 0
              && TAKE_SQL.contains(method.getName())
              && arguments[0] instanceof String sql
          ? sql
          : null;
    }

    @Nullable Object on(Object target) throws Throwable {
      try {
        return method.invoke(target, arguments);
      } catch (InvocationTargetException wrapper) {
        throw Objects.requireNonNull(wrapper.getCause());
      }
    }
  }

  private final Connection connection;

  /** The driver would refuse a new statement while this is open. */
  private volatile @Nullable ResultSet latest;

  private ConnectionWrapper(Connection connection) {
    this.connection = connection;
  }

  static Connection wrap(Connection connection) {
    return (Connection) proxy(Connection.class, new ConnectionWrapper(connection));
  }

  @Override
  public @Nullable Object invoke(
      Object proxy, Method method, @Nullable Object @Nullable [] arguments) throws Throwable {
    Call call = new Call(method, arguments);
    if (method.getName().equals("equals")) {
      return isSame(proxy, call);
    }
    if (call.sql() != null) {
      endLatestResult();
    }
    Object result = call.on(connection);
    return result instanceof Statement statement
        ? proxy(method.getReturnType(), new StatementWrapper(statement, proxy, call.sql()))
        : result;
  }

  private void endLatestResult() throws SQLException {
    ResultSet open = latest;
    if (open != null) {
      open.close();
    }
  }

  private @Nullable Object noted(@Nullable Object result) {
    if (result instanceof ResultSet rows) {
      latest = rows;
    }
    return result;
  }

  /** How far the scans of a wrapped statement's latest execution have come, from 0 to 1. */
  static double scansDone(Statement wrapped) {
    return ((StatementWrapper) Proxy.getInvocationHandler(wrapped)).scans.done();
  }

  static OptionalDouble progress(Statement wrapped) {
    return ((StatementWrapper) Proxy.getInvocationHandler(wrapped))
        .driverProgress.done().stream().map(done -> Math.max(done, scansDone(wrapped))).findFirst();
  }

  private static Object proxy(Class<?> type, InvocationHandler handler) {
    return Proxy.newProxyInstance(
        ConnectionWrapper.class.getClassLoader(), new Class<?>[] {type}, handler);
  }

  @SuppressWarnings("ReferenceEquality") // A proxy equals only itself.
  private static boolean isSame(Object proxy, Call equals) {
    return proxy == equals.arguments[0];
  }

  private final class StatementWrapper implements InvocationHandler {
    private final Statement statement;
    private final Object wrappedConnection;
    private final @Nullable String preparedSql;
    private final Map<Integer, Call> parameters = new HashMap<>();
    private volatile @Nullable Statement repetition;
    private final DriverProgress driverProgress;
    private final Cancellation cancellation = new Cancellation();
    private volatile ScanProgress scans = new ScanProgress();

    StatementWrapper(Statement statement, Object wrappedConnection, @Nullable String preparedSql) {
      this.statement = statement;
      driverProgress = new DriverProgress(statement);
      this.wrappedConnection = wrappedConnection;
      this.preparedSql = preparedSql;
    }

    @Override
    public @Nullable Object invoke(
        Object proxy, Method method, @Nullable Object @Nullable [] arguments) throws Throwable {
      Call call = new Call(method, arguments);
      String name = method.getName();
      if (name.equals("equals")) {
        return isSame(proxy, call);
      } else if (name.equals("getConnection")) {
        return wrappedConnection;
      } else if (name.equals("cancel")) {
        cancellation.setRequested(true);
        return call.on(Objects.requireNonNullElse(repetition, statement));
      } else if (name.startsWith("execute")) {
        endLatestResult();
        return noted(execute(call));
      } else if (name.startsWith("set")
          && call.arguments.length > 1
          && call.arguments[0] instanceof Integer index) {
        parameters.put(index, call);
      }
      return noted(call.on(statement));
    }

    private @Nullable Object execute(Call call) throws Throwable {
      cancellation.setRequested(false);
      int timeout = statement.getQueryTimeout();
      long start = System.nanoTime();
      scans = new ScanProgress();
      try {
        return ScopedValue.where(QueryWatch.BINDING, new QueryWatch(scans, cancellation))
            .call(() -> call.on(statement));
      } catch (SQLException failure) {
        String sql = preparedSql != null ? preparedSql : call.sql();
        if (sql == null || !LOST_ERROR.equals(failure.getMessage())) {
          throw failure;
        } else if (cancellation.isRequested()
            || (timeout > 0 && System.nanoTime() - start >= TimeUnit.SECONDS.toNanos(timeout))) {
          throw new SQLException("the query was cancelled", failure);
        }
        repeatWithoutStreaming(SqlScript.split(sql).getLast());
        throw new SQLException("the query failed, though not when it was repeated", failure);
      }
    }

    /** The only way to the lost error. The query stops where it did before, early in its output. */
    private void repeatWithoutStreaming(String sql) throws Throwable {
      stream(false);
      try (PreparedStatement again = connection.prepareStatement(sql)) {
        repetition = again;
        for (Call parameter : parameters.values()) {
          parameter.on(again);
        }
        again.execute();
      } finally {
        repetition = null;
        stream(true);
      }
    }

    private void stream(boolean streaming) throws SQLException {
      try (Statement setting = connection.createStatement()) {
        setting.execute("SET jdbc_stream_results = " + streaming);
      }
    }
  }
}
