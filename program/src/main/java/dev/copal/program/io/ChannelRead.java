package dev.copal.program.io;

import static dev.copal.program.io.SystemCallFacts.resultOf;

import dev.copal.index.lookup.SystemCall;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One read from a pipe or a socket pair. It pairs the bytes that were read with those that were
 * written, by counting them. A pair stands only if the bytes agree, since a process that is not
 * recorded may hold an end too. Not thread-safe.
 */
public final class ChannelRead {
  private static final int BYTES_COMPARED = 256;

  /** The call that sent a byte, and the address that the byte had in its caller. */
  public record Sender(SystemCall call, long address) {}

  private final MemoryReader memory;
  private final Buffers buffers;
  private final SystemCall call;
  private final Channel channel;
  private final long start;
  private final List<Write.Piece> pieces;

  /** By position: the buffers of each sender, or none if they do not hold what was read. */
  private final Map<Long, List<Write.Piece>> senders = new HashMap<>();

  ChannelRead(MemoryReader memory, SystemCall call, Channel channel, long start) {
    this.memory = memory;
    this.buffers = new Buffers(memory);
    this.call = call;
    this.channel = channel;
    this.start = start;
    pieces = buffers.of(call, resultOf(call));
  }

  /** Whether the byte at an address is data, and not, say, a length that the call stored. */
  public boolean filled(long address) {
    return offsetOf(address) >= 0;
  }

  /** Who sent the byte that was read to an address. Null if no recorded write matches it. */
  public @Nullable Sender senderOf(long address) {
    long offset = offsetOf(address);
    Channel.Sent sent = offset < 0 ? null : channel.senderOf(start + offset);
    if (sent == null || sent.call().time() > call.endTime()) {
      return null;
    }
    List<Write.Piece> from = senders.computeIfAbsent(sent.position(), _ -> agreeing(sent, offset));
    return from.isEmpty()
        ? null
        : new Sender(sent.call(), pieceAt(from, start + offset - sent.position()).address());
  }

  /** A sender's buffers, if the bytes around an offset of this read are the same in them. */
  private List<Write.Piece> agreeing(Channel.Sent sent, long offset) {
    SystemCall send = sent.call();
    List<Write.Piece> from = buffers.of(send, send.exit() == null ? sent.size() : resultOf(send));
    if (from.isEmpty()) {
      return from;
    }
    long before = Math.min(BYTES_COMPARED / 2, Math.min(offset, start + offset - sent.position()));
    Write.Piece theirs = pieceAt(from, start + offset - before - sent.position());
    Write.Piece ours = pieceAt(pieces, offset - before);
    int size = Math.min(BYTES_COMPARED, Math.min(theirs.size(), ours.size()));
    ByteBuffer written = memory.before(send, theirs.address(), size);
    return written.equals(memory.after(call, ours.address(), size)) ? from : List.of();
  }

  /** How many of the bytes that were read come before the one at an address, or -1. */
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
}
