package dev.copal.debugger.gdb.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.HexFormat;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.jspecify.annotations.Nullable;

/**
 * Frames packets as {@code $data#checksum}. Data is a string with a character for each byte. A
 * thread keeps reading, so that Ctrl-C or the client's end is seen during a search.
 */
public final class Connection implements AutoCloseable {
  /** The most bytes of data in a packet. A longer one is read to its end and refused. */
  public static final int LARGEST_PACKET = 1 << 17;

  private static final int CONTROL_C = 3;

  private enum Kind {
    PACKET,
    TOO_LONG,
    DAMAGED,
    SEND_AGAIN,
    END
  }

  private record Received(Kind kind, String data) {}

  private final InputStream in;
  private final OutputStream out;
  private final BlockingQueue<Received> received = new ArrayBlockingQueue<>(64);
  private final Thread reader;
  private volatile boolean interrupted;
  private volatile boolean ended;
  private boolean acknowledging = true;
  private String lastSent = "";

  public Connection(InputStream in, OutputStream out) {
    this.in = new BufferedInputStream(in);
    this.out = out;
    reader = Thread.ofPlatform().daemon().name("gdb packets").start(this::readAll);
  }

  /** The next packet, or null once the client has gone. */
  public @Nullable String receive() throws IOException, InterruptedException {
    while (true) {
      Received next = received.take();
      switch (next.kind()) {
        case END -> {
          return null;
        }
        case PACKET -> {
          acknowledge("+");
          return next.data();
        }
        case TOO_LONG -> {
          acknowledge("+");
          send(Replies.ERROR);
        }
        case DAMAGED -> {
          if (acknowledging) {
            write("-");
          } else {
            send(Replies.ERROR);
          }
        }
        case SEND_AGAIN -> acknowledge(lastSent);
      }
    }
  }

  public void send(String data) throws IOException {
    lastSent = "$" + data + "#" + HexFormat.of().toHexDigits(checksum(data));
    write(lastSent);
  }

  public void stopAcknowledging() {
    acknowledging = false;
  }

  /** Whether the client has asked for a stop, or has gone. */
  public boolean isInterrupted() {
    return interrupted || ended;
  }

  public void clearInterrupt() {
    interrupted = false;
  }

  @Override
  public void close() {
    reader.interrupt();
  }

  private void acknowledge(String text) throws IOException {
    if (acknowledging) {
      write(text);
    }
  }

  private void write(String text) throws IOException {
    out.write(text.getBytes(ISO_8859_1));
    out.flush();
  }

  private void readAll() {
    try {
      readUntilEnd();
      ended = true;
      received.put(new Received(Kind.END, ""));
    } catch (InterruptedException _) {
      // The session is over.
    }
  }

  private void readUntilEnd() throws InterruptedException {
    try {
      for (int next = in.read(); next >= 0; next = in.read()) {
        switch (next) {
          case '$' -> received.put(readPacket());
          case '-' -> received.put(new Received(Kind.SEND_AGAIN, ""));
          case CONTROL_C -> interrupted = true;
          default -> {}
        }
      }
    } catch (IOException _) {
      // A broken connection ends like a closed one.
    }
  }

  private Received readPacket() throws IOException {
    StringBuilder data = new StringBuilder();
    for (int next = in.read(); next != '#'; next = in.read()) {
      if (next < 0) {
        return new Received(Kind.END, "");
      } else if (next == '$') {
        data.setLength(0);
      } else if (data.length() <= LARGEST_PACKET) {
        data.append((char) next);
      }
    }
    String given = new String(in.readNBytes(2), ISO_8859_1);
    if (data.length() > LARGEST_PACKET) {
      return new Received(Kind.TOO_LONG, "");
    }
    boolean whole = given.equalsIgnoreCase(HexFormat.of().toHexDigits(checksum(data)));
    return new Received(whole ? Kind.PACKET : Kind.DAMAGED, data.toString());
  }

  private static byte checksum(CharSequence data) {
    return (byte) data.chars().sum();
  }
}
