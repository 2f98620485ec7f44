package dev.copal.system.dap;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.copal.system.support.Copal;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Speaks to {@code copal dap} in plain JSON, so that nothing is shared with the adapter's library.
 */
final class Editor implements AutoCloseable {
  final List<JsonObject> events = new ArrayList<>();

  private final Process adapter;
  private final InputStream in;
  private int sequence;

  Editor() throws IOException {
    adapter = Copal.command("dap").redirectError(ProcessBuilder.Redirect.INHERIT).start();
    in = new BufferedInputStream(adapter.getInputStream());
    ask("initialize", "adapterID", "copal");
  }

  /** The body of a successful reply. */
  JsonObject ask(String command, Object... arguments) throws IOException {
    JsonObject reply = send(command, arguments);
    assertThat(reply.get("success").getAsBoolean()).as(reply.toString()).isTrue();
    return reply.get("body") instanceof JsonObject body ? body : new JsonObject();
  }

  /** The message of a failed one. */
  String refusal(String command, Object... arguments) throws IOException {
    JsonObject reply = send(command, arguments);
    assertThat(reply.get("success").getAsBoolean()).as(reply.toString()).isFalse();
    return reply.get("message").getAsString();
  }

  /** The body of the {@code stopped} event, which must come after the reply. */
  JsonObject move(String command, Object... arguments) throws IOException {
    ask(command, arguments);
    JsonObject event;
    do {
      event = receive();
      events.add(event);
    } while (!event.get("event").getAsString().equals("stopped"));
    return event.getAsJsonObject("body");
  }

  void write(String json) throws IOException {
    adapter
        .getOutputStream()
        .write(
            ("Content-Length: " + json.getBytes(UTF_8).length + "\r\n\r\n" + json).getBytes(UTF_8));
    adapter.getOutputStream().flush();
  }

  private JsonObject send(String command, Object... arguments) throws IOException {
    Map<Object, Object> named = new HashMap<>();
    for (int i = 0; i < arguments.length; i += 2) {
      named.put(arguments[i], arguments[i + 1]);
    }
    Map<String, Object> request =
        new HashMap<>(Map.of("seq", ++sequence, "type", "request", "command", command));
    if (!named.isEmpty()) {
      request.put("arguments", named);
    }
    write(new Gson().toJson(request));
    for (JsonObject message = receive(); ; message = receive()) {
      if (message.has("request_seq") && message.get("request_seq").getAsInt() == sequence) {
        return message;
      }
      assertThat(message.toString()).doesNotContain("\"event\":\"stopped\"");
      events.add(message);
    }
  }

  private JsonObject receive() throws IOException {
    StringBuilder header = new StringBuilder();
    while (!header.toString().endsWith("\r\n\r\n")) {
      int next = in.read();
      assertThat(next).as("the adapter has ended").isNotNegative();
      header.append((char) next);
    }
    return JsonParser.parseString(
            new String(
                in.readNBytes(Integer.parseInt(header.toString().replaceAll("\\D", ""))), UTF_8))
        .getAsJsonObject();
  }

  @Override
  public void close() throws IOException {
    try {
      ask("disconnect");
      assertThat(adapter.onExit().orTimeout(20, TimeUnit.SECONDS).join().exitValue()).isZero();
    } finally {
      adapter.destroyForcibly();
    }
  }
}
