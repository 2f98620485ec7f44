package dev.copal.program.io;

import dev.copal.index.lookup.SystemCall;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One direction of a pipe or socket pair: a stream of bytes, and the calls that filled it. */
final class Channel {
  /** A call that put in the bytes from {@code position} on. */
  record Sent(SystemCall call, long position, long size) {}

  private final boolean keepsMessages;
  private final NavigableMap<Long, Sent> sent = new TreeMap<>();
  private final Deque<Long> messageEnds = new ArrayDeque<>();
  private long written;
  private long read;

  Channel(boolean keepsMessages) {
    this.keepsMessages = keepsMessages;
  }

  void send(SystemCall call, long size) {
    sent.put(written, new Sent(call, written, size));
    written += size;
    if (keepsMessages) {
      messageEnds.add(written);
    }
  }

  /** The position of the next byte to be read. */
  long position() {
    return read;
  }

  /** Takes bytes out. If the channel keeps messages, the rest of the message is lost. */
  void receive(long size) {
    read = messageEnds.isEmpty() ? read + size : messageEnds.remove();
  }

  @Nullable Sent senderOf(long position) {
    Map.Entry<Long, Sent> entry = sent.floorEntry(position);
    return entry == null || position - entry.getKey() >= entry.getValue().size
        ? null
        : entry.getValue();
  }
}
