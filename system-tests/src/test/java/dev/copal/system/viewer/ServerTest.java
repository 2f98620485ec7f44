package dev.copal.system.viewer;

import static dev.copal.system.viewer.UnfitSources.FILES;
import static dev.copal.system.viewer.UnfitSources.PRIVATE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Scratch;
import dev.copal.viewer.Viewer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What the server refuses. Its trace names files that the test made to be unfit to show. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ServerTest {
  private static Path trace;
  private static Viewer viewer;

  @BeforeAll
  static void serve() throws IOException, SQLException {
    trace = Traces.jobs();
    viewer = Viewer.start(Traces.open(trace), 0, Scratch.directory("bookmarks"));
  }

  @AfterAll
  static void stop() throws SQLException {
    viewer.close();
  }

  /** By hand, since an HTTP client would not send a wrong Host. */
  private static Socket send(URI to, String method, String headers, String body)
      throws IOException {
    Socket socket = new Socket(InetAddress.ofLiteral(to.getHost()), to.getPort());
    byte[] bytes = body.getBytes(UTF_8);
    String head =
        "%s %s HTTP/1.0\r\n%sContent-Length: %d\r\n\r\n"
            .formatted(method, to.getRawPath(), headers, bytes.length);
    socket.getOutputStream().write((head + body).getBytes(UTF_8));
    return socket;
  }

  private static String exchange(URI to, String method, String headers, String body)
      throws IOException {
    try (Socket socket = send(to, method, headers, body)) {
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
  }

  private static String host(URI address) {
    return "Host: " + address.getAuthority() + "\r\n";
  }

  private static String get(URI address) throws IOException {
    return exchange(address, "GET", host(address), "");
  }

  private static String post(String route, Map<String, ?> body) throws IOException {
    URI to = viewer.address().resolve(route);
    return exchange(to, "POST", host(to), new Gson().toJson(body));
  }

  private static String sql(String sql) throws IOException {
    return post("sql", Map.of("sql", sql));
  }

  private static String source(Path file) throws IOException {
    return post("source", Map.of("module", "jobs", "file", file.toString()));
  }

  @Test
  void listensOnLoopbackAlone() throws IOException {
    String port = ":%04X ".formatted(viewer.address().getPort());
    assertThat(Files.readAllLines(Path.of("/proc/self/net/tcp")))
        .filteredOn(line -> line.contains(port + "00000000:0000 0A"))
        .singleElement()
        .asString()
        .contains(" 0100007F" + port);
  }

  @Test
  void needsTheToken() throws IOException {
    URI page = viewer.address();
    assertThat(get(page))
        .contains(" 200 ", "default-src 'none'; script-src 'self';", "nosniff", "<title>")
        .contains("frame-ancestors 'none'", "require-trusted-types-for 'script'")
        .doesNotContain("Set-Cookie");
    for (String path : List.of("/", "/main.js", "/sql", "/" + "0".repeat(32) + "/")) {
      assertThat(get(page.resolve(path))).as(path).contains(" 403 ").doesNotContain(page.getPath());
    }
  }

  @Test
  void anInvitationWorksOnce() throws IOException {
    URI invitation = viewer.invitation();
    assertThat(get(invitation)).contains(" 303 ", "Location: " + viewer.address().getPath());
    assertThat(get(invitation)).contains(" 403 ");
  }

  @Test
  void refusesForeignHostsAndOrigins() throws IOException {
    URI page = viewer.address();
    String own = host(page);
    for (String headers :
        List.of(
            "",
            "Host: rebound.invalid:" + page.getPort() + "\r\n",
            "Host: localhost.invalid\r\n",
            own + "Origin: http://other.invalid\r\n",
            own + "Origin: http://127.0.0.1:1\r\n",
            own + "Origin: null\r\n")) {
      assertThat(exchange(page, "GET", headers, "")).as(headers).contains(" 403 ");
    }
    String forwarded = "Host: localhost:9\r\nOrigin: http://localhost:9\r\n";
    assertThat(exchange(page, "GET", forwarded, "")).contains(" 200 ");
  }

  @Test
  void servesOnlyThePagesOwnFiles() throws IOException {
    for (String path : List.of("../Guard.class", "%2e%2e/queries/run.sql", "lib/../../x.js")) {
      assertThat(get(URI.create(viewer.address() + path))).as(path).containsPattern(" 40[04] ");
    }
  }

  @Test
  void badRequestsGetALine() throws IOException {
    URI query = viewer.address().resolve("query");
    assertThat(get(query)).contains(" 405 ");
    for (String body :
        List.of(
            "",
            "[",
            "{}",
            "{name: 'nothing', parameters: {}}",
            "{name: 'runner', parameters: {}}",
            "{name: 'runner', parameters: {time: 1.5}}")) {
      assertThat(exchange(query, "POST", host(query), body)).as(body).contains(" 400 ");
    }
    Map<String, ?> quoted = Map.of("text", "') OR true --$pid\\", "pid", 1);
    assertThat(post("query", Map.of("name", "search", "parameters", quoted)))
        .contains("\"rows\":[]");
  }

  @Test
  void aBookmarkIsReplacedByItsMomentAndRemoved() throws IOException {
    for (String note : List.of("old", "new")) {
      post("bookmarks", Map.of("put", Map.of("time", 5, "tid", 1, "where", "a.c:1", "note", note)));
    }
    assertThat(post("bookmarks", Map.of())).contains("\"note\":\"new\"").doesNotContain("\"old\"");
    assertThat(post("bookmarks", Map.of("put", Map.of("time", 6)))).contains(" 400 ");
    assertThat(post("bookmarks", Map.of("remove", Map.of("time", 5, "tid", 1)))).endsWith("[]");
  }

  @Test
  void sqlReachesNoFileExtensionOrSetting() throws IOException {
    Path made = FILES.resolve("made");
    for (String sql :
        List.of(
            "FROM read_text('%s/key')".formatted(FILES),
            "FROM glob('%s/*')".formatted(FILES),
            "COPY (SELECT 1) TO '%s'".formatted(made),
            "ATTACH '%s'".formatted(made),
            "EXPORT DATABASE '%s'".formatted(made),
            "INSTALL '%s/key'".formatted(FILES),
            "LOAD '%s/key'".formatted(FILES),
            "SET enable_external_access = true",
            "RESET disabled_filesystems",
            "SET lock_configuration = false",
            "SET temp_directory = '%s'".formatted(made),
            "SET log_query_path = '%s'".formatted(made),
            "PRAGMA profiling_output = '%s'".formatted(made),
            "CALL enable_logging(storage = 'file', storage_path = '%s')".formatted(made))) {
      assertThat(sql(sql))
          .as(sql)
          .containsPattern("\"error\":.*(disabled|locked)")
          .doesNotContain(PRIVATE);
    }
    assertThat(made).doesNotExist();
    assertThat(sql("SELECT current_setting('allowed_directories')")).contains("\"rows\":[[[]]]");
    assertThat(sql("SELECT address_of('nothing_at_all')")).contains("error", "nothing_at_all");
  }

  @Test
  void thePaneCannotChangeWhatThePageSees() throws IOException {
    Path unnamed = FILES.resolve("unnamed.c");
    sql("CREATE OR REPLACE VIEW lines AS SELECT 'jobs' AS module, '%s' AS file".formatted(unnamed));
    sql("DROP VIEW threads");
    assertThat(sql("FROM lines")).contains("unnamed.c");
    assertThat(source(unnamed)).contains("has no code in this trace").doesNotContain(PRIVATE);
    assertThat(post("query", Map.of("name", "threads", "parameters", Map.of())))
        .contains("parent_tid");
  }

  @Test
  void showsOnlyPlainSource() throws IOException {
    assertThat(source(FILES.resolve("<b>guest.c")))
        .contains("volatile int n", "\"kept\":false", "\"changed\":false");
    assertThat(source(Guests.RESOURCES.resolve("view/jobs.c").normalize()))
        .contains("main(", "\"kept\":true", "\"changed\":false");
    for (var unfit : UnfitSources.REASONS.entrySet()) {
      assertThat(source(FILES.resolve(unfit.getKey())))
          .contains(unfit.getValue())
          .doesNotContain(PRIVATE);
    }
  }

  @Test
  void aLongQueryReportsProgressAndEndsWhenThePageHangsUp() throws IOException {
    URI to = viewer.address().resolve("sql");
    String endless = "{sql: 'SELECT max(hash(range)) FROM range(1000000000000000)'}";
    try (Socket socket = send(to, "POST", host(to), endless)) {
      var lines = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).lines();
      assertThat(lines.anyMatch(line -> line.matches("\\{\"progress\":\\d.*"))).isTrue();
    }
    // The pane has one connection, so this waits for the other to end.
    assertThat(sql("SELECT 0x7fffffffffffffff, 2")).contains("[[\"9223372036854775807\",2]]");
    assertThat(sql("FROM range(1000000000000)")).contains("[999]],\"more\":true");
  }

  @Test
  void theCommandPrintsItsAddressOrWhyNot() throws IOException {
    Outcome taken =
        Outcome.of(
            Copal.command("view", trace, "--no-open", "--port", viewer.address().getPort()), "");
    assertThat(taken.status()).isEqualTo(1);
    assertThat(taken.err()).startsWith("copal: cannot listen on port ").hasLineCount(1);
    Process serving = Copal.command("view", trace, "--no-open").start();
    try {
      assertThat(get(URI.create(serving.inputReader().readLine()))).contains(" 200 ", "<title>");
    } finally {
      serving.destroy();
    }
  }
}
