package dev.copal.program.io;

import dev.copal.index.lookup.SystemCall;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One direction of a pipe or socket pair: a stream of bytes, and the calls that filled it. */
public final class Channel {
  /** A call that put in the bytes from {@code position} on. */
  public record Sent(SystemCall call, long position, long size) {}

  private final boolean keepsMessages;
  private final NavigableMap<Long, Sent> sent = new TreeMap<>();
  private final Deque<Long> messageEnds = new ArrayDeque<>();
  private long written;
  private long read;

  Channel(boolean keepsMessages) {
    this.keepsMessages = keepsMessages;
  }

  public void send(SystemCall call, long size) {
    sent.put(written, new Sent(call, written, size));
    written += size;
    if (keepsMessages) {
      messageEnds.add(written);
    }
  }

  /** The position of the next byte to be read. */
  public long position() {
    return read;
  }

  /** What does not fit of a message is lost. */
  public void receive(long size) {
    read = messageEnds.isEmpty() ? read + size : messageEnds.remove();
  }

  public @Nullable Sent senderOf(long position) {
    Map.Entry<Long, Sent> entry = sent.floorEntry(position);
    return entry == null || position - entry.getKey() >= entry.getValue().size
        ? null
        : entry.getValue();
  }
}
