package dev.copal.system.gdb;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.debugger.gdb.GdbServer;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.util.HexFormat;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Speaks the protocol itself, to a server in this process. */
final class Client implements AutoCloseable {
  private final Pipe requests = Pipe.open();
  private final Pipe replies = Pipe.open();
  private final InputStream in = new BufferedInputStream(Channels.newInputStream(replies.source()));
  private final FutureTask<Boolean> served;

  /** What the server has printed since the last request. */
  String console = "";

  Client(GdbServer server) throws IOException {
    served =
        new FutureTask<>(
            () -> {
              try (var out = Channels.newOutputStream(replies.sink())) {
                server.serve(Channels.newInputStream(requests.source()), out);
              }
              return true;
            });
    Thread.ofPlatform().daemon().start(served);
  }

  static String framed(String data) {
    return "$" + data + "#" + HexFormat.of().toHexDigits((byte) data.chars().sum());
  }

  static String hex(String text) {
    return HexFormat.of().formatHex(text.getBytes(UTF_8));
  }

  void write(String bytes) throws IOException {
    requests.sink().write(ByteBuffer.wrap(bytes.getBytes(ISO_8859_1)));
  }

  String ask(String request) throws IOException {
    write(framed(request));
    console = "";
    String reply = reply();
    for (; reply.startsWith("O") && !reply.equals("OK"); reply = reply()) {
      console += new String(HexFormat.of().parseHex(reply.substring(1)), UTF_8);
    }
    return reply;
  }

  String monitor(String command) throws IOException {
    ask("qRcmd," + hex(command));
    return console;
  }

  long register(int number) throws IOException {
    return Long.reverseBytes(HexFormat.fromHexDigitsToLong(ask("p" + Integer.toHexString(number))));
  }

  String reply() throws IOException {
    StringBuilder packet = new StringBuilder();
    for (int next = in.read(); next != '#'; next = in.read()) {
      assertThat(next).as("the server has gone").isNotNegative();
      packet.append((char) next);
    }
    String data = packet.substring(packet.indexOf("$") + 1);
    assertThat(framed(data)).endsWith(new String(in.readNBytes(2), ISO_8859_1));
    return data;
  }

  /** Vanishes, and fails unless the server then ends by itself. */
  @Override
  public void close() throws IOException {
    requests.sink().close();
    replies.source().close();
    try {
      served.get(1, TimeUnit.MINUTES);
    } catch (InterruptedException | ExecutionException | TimeoutException e) {
      throw new AssertionError("the server hung or crashed", e);
    } finally {
      requests.source().close();
    }
  }
}
