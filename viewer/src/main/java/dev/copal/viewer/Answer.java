package dev.copal.viewer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.gson.JsonObject;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.text.SqlErrors;
import dev.copal.sql.text.SqlScript;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.OptionalDouble;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Response;
import org.jspecify.annotations.Nullable;

/**
 * Runs SQL for one request. The response is lines of JSON: {@code {"progress"}} while it runs, then
 * the last {@link ResultJson} or {@code {"error"}}. Hanging up cancels it.
 */
final class Answer {
  private static final long TICK_MILLISECONDS = 100;
  private static final int MOST_ROWS_FOR_PANE = 1000;
  private static final int MOST_ROWS_FOR_PAGE = 200_000;

  private static final ExecutorService RUNNERS =
      Executors.newCachedThreadPool(Thread.ofPlatform().name("query").daemon().factory());

  private final Databases databases;
  private final Databases.User user;
  private final String script;
  private @Nullable Statement running;
  private volatile boolean abandoned;

  Answer(Databases databases, Databases.User user, String script) {
    this.databases = databases;
    this.user = user;
    this.script = script;
  }

  void send(Response response) throws IOException {
    response.getHeaders().put(HttpHeader.CONTENT_TYPE, "application/x-ndjson");
    Future<JsonObject> work = RUNNERS.submit(() -> databases.use(user, this::run));
    JsonObject result;
    while ((result = poll(work)) == null) {
      if (abandoned) {
        // On every tick, because a cancel that comes before execution starts is lost.
        cancel();
      } else {
        reportProgress(response);
      }
    }
    write(response, true, result);
  }

  private JsonObject run(Connection connection) throws SQLException {
    JsonObject result = ResultJson.none();
    for (String sql : SqlScript.split(script)) {
      if (abandoned) {
        break;
      }
      try (Statement statement = connection.createStatement()) {
        setRunning(statement);
        try {
          if (statement.execute(sql)) {
            int most = user == Databases.User.PANE ? MOST_ROWS_FOR_PANE : MOST_ROWS_FOR_PAGE;
            result = ResultJson.of(statement.getResultSet(), most);
          }
        } finally {
          setRunning(null);
        }
      }
    }
    return result;
  }

  private @Nullable JsonObject poll(Future<JsonObject> work) throws InterruptedIOException {
    try {
      return work.get(TICK_MILLISECONDS, MILLISECONDS);
    } catch (TimeoutException _) {
      return null;
    } catch (InterruptedException _) {
      cancel();
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("the viewer is stopping");
    } catch (ExecutionException failure) {
      JsonObject error = new JsonObject();
      error.addProperty(
          "error",
          failure.getCause() instanceof SQLException sql
              ? SqlErrors.oneLine(sql)
              : "internal error: " + failure.getCause());
      return error;
    }
  }

  private void reportProgress(Response response) {
    OptionalDouble done = progress();
    JsonObject line = new JsonObject();
    line.addProperty("progress", done.isPresent() ? done.getAsDouble() : null);
    try {
      write(response, false, line);
    } catch (IOException _) {
      abandoned = true;
    }
  }

  private synchronized void setRunning(@Nullable Statement statement) {
    running = statement;
  }

  private synchronized OptionalDouble progress() {
    if (running == null) {
      return OptionalDouble.empty();
    }
    OptionalDouble scan = databases.scanProgress();
    return scan.isPresent() ? scan : Database.progress(running);
  }

  private synchronized void cancel() {
    try {
      if (running != null) {
        running.cancel();
      }
    } catch (SQLException _) {
      // It has just failed, and its own thread reports that.
    }
  }

  private static void write(Response response, boolean last, JsonObject line) throws IOException {
    Content.Sink.write(response, last, ByteBuffer.wrap((line + "\n").getBytes(UTF_8)));
  }
}
