package dev.copal.debugger.gdb;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.copal.debugger.gdb.protocol.Connection;
import dev.copal.debugger.gdb.protocol.Replies;
import dev.copal.program.divert.ProcessCopy;
import dev.copal.program.io.StandardStream;
import java.io.IOException;
import java.util.Arrays;

/** gdb's console, while it waits for a function that it has called. */
record CallConsole(Connection connection) implements ProcessCopy.Console {
  @Override
  public void print(StandardStream stream, String lines) {
    byte[] bytes = lines.getBytes(UTF_8);
    try {
      for (int at = 0; at < bytes.length; at += Replies.MOST_BYTES) {
        connection.send(
            "O"
                + Replies.hex(
                    Arrays.copyOfRange(
                        bytes, at, Math.min(at + Replies.MOST_BYTES, bytes.length))));
      }
    } catch (IOException _) {
      // The client has gone, which interrupts the call.
    }
  }

  @Override
  public boolean isInterrupted() {
    return connection.isInterrupted();
  }
}
