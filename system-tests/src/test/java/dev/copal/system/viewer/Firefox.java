package dev.copal.system.viewer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Headless Firefox, driven through its own WebDriver BiDi port, since Debian has no geckodriver.
 */
final class Firefox implements AutoCloseable, WebSocket.Listener {
  private static final String LISTENING = "WebDriver BiDi listening on ";

  private final Process process;
  private final HttpClient http = HttpClient.newHttpClient();
  private final BlockingQueue<JsonObject> received = new LinkedBlockingQueue<>();
  private final StringBuilder arriving = new StringBuilder();
  private final List<String> complaints = new ArrayList<>();
  private final WebSocket socket;
  private final String tab;
  private int lastId;

  Firefox() throws IOException, InterruptedException {
    Path profile = Scratch.directory("firefox");
    Path log = profile.resolve("log");
    ProcessBuilder command =
        new ProcessBuilder(
                Tools.require("firefox-esr"),
                "--headless",
                "--no-remote",
                "--profile",
                profile.toString(),
                "--remote-debugging-port=0",
                "about:blank")
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    command.environment().put("HOME", profile.toString());
    process = command.start();
    boolean started = false;
    try {
      socket = http.newWebSocketBuilder().buildAsync(addressIn(log), this).join();
      send("session.new", Map.of("capabilities", Map.of()));
      send("session.subscribe", Map.of("events", List.of("log.entryAdded")));
      tab = send("browsingContext.create", Map.of("type", "tab")).get("context").getAsString();
      send(
          "browsingContext.setViewport",
          Map.of("context", tab, "viewport", Map.of("width", 1280, "height", 720)));
      started = true;
    } finally {
      if (!started) {
        close();
      }
    }
  }

  private URI addressIn(Path log) throws IOException, InterruptedException {
    while (true) {
      String said = new String(Files.readAllBytes(log), UTF_8);
      Matcher address = Pattern.compile(LISTENING + "(\\S+)\n").matcher(said);
      if (address.find()) {
        return URI.create(address.group(1) + "/session");
      }
      assertThat(process.waitFor(100, TimeUnit.MILLISECONDS))
          .as("Firefox ended: %s", said)
          .isFalse();
    }
  }

  void open(URI address) throws InterruptedException {
    send(
        "browsingContext.navigate",
        Map.of("context", tab, "url", address.toString(), "wait", "complete"));
    settle();
  }

  /** The text of everything that a selector matches. */
  String text(String selector) throws InterruptedException {
    return evaluate(all(selector) + ".map((each) => each.textContent).join('|')")
        .get("value")
        .getAsString();
  }

  /** Clicks the first match that holds some text. */
  void click(String selector, String text) throws InterruptedException {
    String found =
        all(selector)
            + ".find((each) => each.textContent.includes("
            + new Gson().toJson(text)
            + "))";
    JsonObject element =
        evaluate("((found) => (found.scrollIntoView({ block: 'center' }), found))(" + found + ")");
    Map<String, ?> origin =
        Map.of("type", "element", "element", Map.of("sharedId", element.get("sharedId")));
    perform(
        "pointer",
        List.of(
            Map.of("type", "pointerMove", "x", 0, "y", 0, "origin", origin),
            Map.of("type", "pointerDown", "button", 0),
            Map.of("type", "pointerUp", "button", 0)));
  }

  void press(String keys) throws InterruptedException {
    perform(
        "key",
        keys.chars()
            .mapToObj(Character::toString)
            .flatMap(
                key ->
                    Stream.of("keyDown", "keyUp").map(type -> Map.of("type", type, "value", key)))
            .toList());
  }

  /** Exceptions and console messages. */
  List<String> complaints() {
    return complaints;
  }

  private static String all(String selector) {
    return "[...document.querySelectorAll(" + new Gson().toJson(selector) + ")]";
  }

  private void perform(String device, List<?> actions) throws InterruptedException {
    send(
        "input.performActions",
        Map.of(
            "context",
            tab,
            "actions",
            List.of(Map.of("type", device, "id", device, "actions", actions))));
    settle();
  }

  private void settle() throws InterruptedException {
    evaluate(
        """
        (async () => {
          do await new Promise((resume) => setTimeout(resume, 50));
          while (document.body.ariaBusy !== 'false');
        })()
        """);
  }

  private JsonObject evaluate(String script) throws InterruptedException {
    JsonObject outcome =
        send(
            "script.evaluate",
            Map.of("expression", script, "target", Map.of("context", tab), "awaitPromise", true));
    assertThat(outcome.has("result")).as("%s: %s", script, outcome).isTrue();
    return outcome.getAsJsonObject("result");
  }

  private JsonObject send(String method, Map<String, ?> parameters) throws InterruptedException {
    socket
        .sendText(
            new Gson().toJson(Map.of("id", ++lastId, "method", method, "params", parameters)), true)
        .join();
    JsonObject message = received.take();
    while (!message.has("id")) {
      complaints.add(message.toString());
      message = received.take();
    }
    assertThat(message.has("result")).as("%s: %s", method, message).isTrue();
    return message.getAsJsonObject("result");
  }

  @Override
  public CompletionStage<?> onText(WebSocket from, CharSequence part, boolean last) {
    arriving.append(part);
    if (last) {
      received.add(JsonParser.parseString(arriving.toString()).getAsJsonObject());
      arriving.setLength(0);
    }
    from.request(1);
    return CompletableFuture.completedFuture(true);
  }

  @Override
  public void close() {
    http.shutdownNow();
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly().onExit().join();
  }
}
