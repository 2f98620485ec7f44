package dev.copal.viewer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.eclipse.jetty.http.HttpStatus.BAD_REQUEST_400;
import static org.eclipse.jetty.http.HttpStatus.METHOD_NOT_ALLOWED_405;
import static org.eclipse.jetty.http.HttpStatus.OK_200;
import static org.eclipse.jetty.http.HttpStatus.PAYLOAD_TOO_LARGE_413;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import dev.copal.sql.catalog.Reference;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.jspecify.annotations.Nullable;

/**
 * What lies below the token. These are private to the page, and change with it.
 *
 * <pre>
 * POST query      {"name", "parameters"}  one of the {@link PageQueries}, as {@link Answer} says
 * POST sql        {"sql"}                 the SQL pane's statements, likewise
 * POST source     {"module", "file"}      {"text", "changed"} or {"missing"}
 * POST bookmarks  {"put", "remove"}       the {@link Bookmarks}, after any such change
 * GET  help                               the views and functions, as text
 * GET  any other                          the {@link Assets}
 * </pre>
 */
final class Routes {
  private static final int LARGEST_BODY = 1 << 20;
  private static final Gson GSON = new Gson();

  private record Body(
      @Nullable String name,
      @Nullable JsonObject parameters,
      @Nullable String sql,
      @Nullable String module,
      @Nullable String file,
      Bookmarks.@Nullable Bookmark put,
      Bookmarks.@Nullable Bookmark remove) {}

  private final PageQueries queries = new PageQueries();
  private final Databases databases;
  private final SourceFiles sources;
  private final Bookmarks bookmarks;

  Routes(Databases databases, SourceFiles sources, Bookmarks bookmarks) {
    this.bookmarks = bookmarks;
    this.databases = databases;
    this.sources = sources;
  }

  void serve(String path, Request request, Response response) throws IOException, HttpRefusal {
    switch (path) {
      case "query" -> {
        Body body = read(request);
        String sql = queries.sql(given(body.name()), given(body.parameters()));
        new Answer(databases, Databases.User.PAGE, sql).send(response);
      }
      case "sql" ->
          new Answer(databases, Databases.User.PANE, given(read(request).sql())).send(response);
      case "source" -> {
        Body body = read(request);
        JsonObject source = sources.read(given(body.module()), given(body.file()));
        send(response, OK_200, "application/json", source.toString().getBytes(UTF_8));
      }
      case "bookmarks" -> {
        Body body = read(request);
        if (body.put() != null) {
          // Gson leaves a missing field null.
          given(body.put().where());
          given(body.put().note());
          bookmarks.put(body.put());
        }
        if (body.remove() != null) {
          bookmarks.remove(body.remove());
        }
        send(response, OK_200, "application/json", GSON.toJson(bookmarks.all()).getBytes(UTF_8));
      }
      case "help" -> {
        expect("GET", request);
        sendText(response, OK_200, help());
      }
      default -> {
        expect("GET", request);
        String name = path.isEmpty() ? "index.html" : path;
        byte[] bytes = Assets.read(name);
        send(response, OK_200, Assets.typeOf(name), bytes);
      }
    }
  }

  static void sendText(Response response, int status, String text) throws IOException {
    send(response, status, "text/plain; charset=utf-8", text.getBytes(UTF_8));
  }

  private static void send(Response response, int status, String type, byte[] bytes)
      throws IOException {
    response.setStatus(status);
    response.getHeaders().put(HttpHeader.CONTENT_TYPE, type);
    Content.Sink.write(response, true, ByteBuffer.wrap(bytes));
  }

  private static String help() {
    Reference reference = new Reference();
    StringBuilder text = new StringBuilder(reference.help(""));
    reference
        .definitions()
        .forEach(each -> text.append('\n').append(reference.help(each.name())).append('\n'));
    return text.toString();
  }

  private static Body read(Request request) throws IOException, HttpRefusal {
    expect("POST", request);
    byte[] bytes = Request.asInputStream(request).readNBytes(LARGEST_BODY + 1);
    if (bytes.length > LARGEST_BODY) {
      throw new HttpRefusal(PAYLOAD_TOO_LARGE_413, "the request is too large");
    }
    try {
      return given(GSON.fromJson(new String(bytes, UTF_8), Body.class));
    } catch (JsonParseException _) {
      throw new HttpRefusal(BAD_REQUEST_400, "the request is not the expected JSON");
    }
  }

  private static void expect(String method, Request request) throws HttpRefusal {
    if (!request.getMethod().equals(method)) {
      throw new HttpRefusal(METHOD_NOT_ALLOWED_405, "use " + method);
    }
  }

  private static <T> T given(@Nullable T field) throws HttpRefusal {
    if (field == null) {
      throw new HttpRefusal(BAD_REQUEST_400, "the request lacks a field");
    }
    return field;
  }
}
