package dev.copal.program.origin;

import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.program.io.Buffers;
import dev.copal.program.io.Channel;
import dev.copal.program.io.Descriptors;
import dev.copal.program.io.Write;
import dev.copal.program.values.GuestStrings;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Timed;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Pairs what was read from a pipe or socket pair with what was written to it, by counting bytes. A
 * pair only stands if the bytes agree, since an unrecorded process may hold an end too. The first
 * question about a read goes through all system calls. Thread-safe.
 */
final class Pipes {
  private static final Set<String> READS =
      Set.of("read", "readv", "pread64", "preadv", "preadv2", "recvfrom", "recvmsg", "recvmmsg");
  private static final int MSG_PEEK = 2;
  private static final int BYTES_COMPARED = 256;
  private static final int LONGEST_PATH = 4096;

  /** A read of a known file, which starts at {@code position} if that is a channel. */
  private record Read(Descriptors.Open open, long position) {}

  private final Recording recording;
  private final Buffers buffers;
  private @Nullable Map<Long, Read> readsByTime;

  Pipes(Recording recording) {
    this.recording = recording;
    buffers = new Buffers(recording.memory());
  }

  /** The source of each byte of memory that a call wrote. */
  Function<Cell, Source> writtenBy(SystemCall call) {
    String name = call.entry().name();
    if (!READS.contains(name)) {
      return _ -> new Source.End(OriginStep.Kind.SYSCALL, name);
    }
    Read read = reads().get(call.time());
    String note = name + " from descriptor " + (int) call.entry().arguments()[0];
    Channel channel = read == null ? null : read.open.in();
    if (read == null || channel == null) {
      String path = read == null ? "" : " (" + pathOf(read.open.opener()) + ")";
      return _ -> new Source.End(OriginStep.Kind.SYSCALL, note + path);
    }
    Receipt receipt = new Receipt(call, channel, read.position, note);
    return receipt::source;
  }

  private final class Receipt {
    private final SystemCall call;
    private final Channel channel;
    private final long start;
    private final String note;
    private final List<Write.Piece> pieces;

    /** By position: the buffers of each sender, or none if they do not hold what was read. */
    private final Map<Long, List<Write.Piece>> senders = new HashMap<>();

    Receipt(SystemCall call, Channel channel, long start, String note) {
      this.call = call;
      this.channel = channel;
      this.start = start;
      this.note = note;
      pieces = buffers.of(call, resultOf(call));
    }

    Source source(Cell cell) {
      long offset = offsetOf(cell.position());
      if (offset < 0) {
        return new Source.End(OriginStep.Kind.SYSCALL, note);
      }
      Channel.Sent sent = channel.senderOf(start + offset);
      List<Write.Piece> from =
          sent == null || sent.call().time() > call.endTime()
              ? List.of()
              : senders.computeIfAbsent(sent.position(), _ -> agreeing(sent, offset));
      if (sent == null || from.isEmpty()) {
        return new Source.End(
            OriginStep.Kind.SYSCALL, note + "; no recorded write matches these bytes");
      }
      SystemCall send = sent.call();
      long address = pieceAt(from, start + offset - sent.position()).address();
      String sendNote = send.entry().name() + " to descriptor " + Buffers.destination(send);
      return new Source.Received(
          Cell.ofMemory(send.thread().space(), address), send.time(), note, sendNote);
    }

    private List<Write.Piece> agreeing(Channel.Sent sent, long offset) {
      SystemCall send = sent.call();
      List<Write.Piece> from = buffers.of(send, send.exit() == null ? sent.size() : resultOf(send));
      if (from.isEmpty()) {
        return from;
      }
      long before =
          Math.min(BYTES_COMPARED / 2, Math.min(offset, start + offset - sent.position()));
      Write.Piece theirs = pieceAt(from, start + offset - before - sent.position());
      Write.Piece ours = pieceAt(pieces, offset - before);
      int size = Math.min(BYTES_COMPARED, Math.min(theirs.size(), ours.size()));
      Memory memory = recording.memory();
      byte[] written =
          memory.read(send.thread().space(), theirs.address(), size, send.time()).bytes();
      byte[] read =
          memory.read(call.thread().space(), ours.address(), size, call.endTime() + 1).bytes();
      return Arrays.equals(written, read) ? from : List.of();
    }

    private long offsetOf(long address) {
      long offset = 0;
      for (Write.Piece piece : pieces) {
        if (address >= piece.address() && address - piece.address() < piece.size()) {
          return offset + address - piece.address();
        }
        offset += piece.size();
      }
      return -1;
    }
  }

  /** The rest of the buffer that holds a byte. */
  private static Write.Piece pieceAt(List<Write.Piece> pieces, long offset) {
    for (Write.Piece piece : pieces) {
      if (offset < piece.size()) {
        return new Write.Piece(piece.address() + offset, piece.size() - (int) offset);
      }
      offset -= piece.size();
    }
    return new Write.Piece(0, 0);
  }

  private String pathOf(SystemCall open) {
    long address = open.entry().arguments()[open.entry().name().equals("openat") ? 1 : 0];
    return GuestStrings.at(
        recording.memory(), open.thread().space(), address, LONGEST_PATH, open.time());
  }

  private synchronized Map<Long, Read> reads() {
    if (readsByTime == null) {
      readsByTime = replay();
    }
    return readsByTime;
  }

  /** A descriptor is looked up, and a write counts, as its call starts; a read as it returns. */
  private Map<Long, Read> replay() {
    Map<Long, Read> reads = new HashMap<>();
    Descriptors descriptors = new Descriptors(recording.memory());
    PriorityQueue<Later> waiting = new PriorityQueue<>(Comparator.comparingLong(Later::time));
    for (Timed timed : recording.trace().history()) {
      if (timed.change() instanceof Change.ThreadStart || timed.change() instanceof Change.Exec) {
        waiting.add(new Later(timed.time(), () -> descriptors.apply(timed)));
      }
    }
    for (int segment = 0; segment < recording.trace().segments().size(); segment++) {
      for (SystemCall call : recording.systemCalls().enteredIn(segment)) {
        while (!waiting.isEmpty() && waiting.element().time < call.time()) {
          waiting.remove().action.run();
        }
        send(call, descriptors.get(call.thread().pid(), Buffers.destination(call)));
        Descriptors.Open open = descriptors.get(call.thread().pid(), drained(call));
        if (open != null && resultOf(call) >= 0) {
          waiting.add(new Later(call.endTime(), () -> receive(call, open, reads)));
        } else if (resultOf(call) >= 0) {
          waiting.add(
              new Later(call.endTime(), () -> descriptors.apply(call, (int) resultOf(call))));
        }
      }
    }
    while (!waiting.isEmpty()) {
      waiting.remove().action.run();
    }
    return reads;
  }

  private record Later(long time, Runnable action) {}

  private void send(SystemCall call, Descriptors.@Nullable Open open) {
    Channel channel = open == null ? null : open.out();
    if (channel == null) {
      return;
    }
    // A write that never returned may have been read in part.
    boolean cutShort = call.exit() == null && call.entry().name().equals("write");
    long result = cutShort ? call.entry().arguments()[2] : resultOf(call);
    if (result >= 0) {
      channel.send(call, bytesOf(call, result));
    }
  }

  private void receive(SystemCall call, Descriptors.Open open, Map<Long, Read> reads) {
    Channel channel = open.in();
    reads.put(call.time(), new Read(open, channel == null ? 0 : channel.position()));
    long[] arguments = call.entry().arguments();
    long flags =
        switch (call.entry().name()) {
          case "recvfrom", "recvmmsg" -> arguments[3];
          case "recvmsg" -> arguments[2];
          default -> 0;
        };
    if (channel != null && (flags & MSG_PEEK) == 0) {
      channel.receive(bytesOf(call, resultOf(call)));
    }
  }

  private long bytesOf(SystemCall call, long result) {
    return call.entry().name().endsWith("mmsg")
        ? buffers.of(call, result).stream().mapToLong(Write.Piece::size).sum()
        : result;
  }

  /** The descriptor that a call takes bytes out of, or -1. */
  private static long drained(SystemCall call) {
    String name = call.entry().name();
    return READS.contains(name) || name.equals("splice") ? call.entry().arguments()[0] : -1;
  }

  private static long resultOf(SystemCall call) {
    return call.exit() == null ? -1 : call.exit().result();
  }
}
