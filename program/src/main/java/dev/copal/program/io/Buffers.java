package dev.copal.program.io;

import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.memory.Memory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** Finds the buffers of the system calls that move bytes through descriptors. */
public final class Buffers {
  private static final int IOVEC_BYTES = 16;
  private static final int MOST_IOVECS = 1024;
  private static final int MSG_IOV_AT = 16;
  private static final int MSG_IOVLEN_AT = 24;
  private static final int MSG_LEN_AT = 56;
  private static final int MMSGHDR_BYTES = 64;

  private final Memory memory;

  public Buffers(Memory memory) {
    this.memory = memory;
  }

  /** What a call writes to, or -1. */
  public static int destination(SystemCall call) {
    long[] arguments = call.entry().arguments();
    return switch (call.entry().name()) {
      case "write", "writev", "pwrite64", "pwritev", "pwritev2", "vmsplice" -> (int) arguments[0];
      case "sendto", "sendmsg", "sendmmsg", "sendfile" -> (int) arguments[0];
      case "tee" -> (int) arguments[1];
      case "splice", "copy_file_range" -> (int) arguments[2];
      default -> -1;
    };
  }

  /** The memory that a call with this result sent or filled; none if it was not memory. */
  public List<Write.Piece> of(SystemCall call, long result) {
    long[] arguments = call.entry().arguments();
    return switch (call.entry().name()) {
      case "write", "pwrite64", "sendto", "read", "pread64", "recvfrom" ->
          List.of(new Write.Piece(arguments[1], (int) result));
      case "writev", "pwritev", "pwritev2", "vmsplice", "readv", "preadv", "preadv2" ->
          gathered(call, arguments[1], arguments[2], result);
      case "sendmsg", "recvmsg" ->
          message(call, read(call, arguments[1], MSG_LEN_AT, call.time()), result);
      case "sendmmsg", "recvmmsg" -> messages(call, arguments[1], result);
      default -> List.of();
    };
  }

  private List<Write.Piece> messages(SystemCall call, long address, long count) {
    List<Write.Piece> pieces = new ArrayList<>();
    for (long i = 0; i < count; i++) {
      // The kernel fills in each length as it returns.
      ByteBuffer header =
          read(call, address + i * MMSGHDR_BYTES, MMSGHDR_BYTES, call.endTime() + 1);
      pieces.addAll(message(call, header, header.getInt(MSG_LEN_AT)));
    }
    return pieces;
  }

  private List<Write.Piece> message(SystemCall call, ByteBuffer header, long written) {
    return gathered(call, header.getLong(MSG_IOV_AT), header.getLong(MSG_IOVLEN_AT), written);
  }

  private List<Write.Piece> gathered(SystemCall call, long address, long count, long written) {
    ByteBuffer vectors =
        read(call, address, Math.clamp(count, 0, MOST_IOVECS) * IOVEC_BYTES, call.time());
    List<Write.Piece> pieces = new ArrayList<>();
    for (long left = written; left > 0 && vectors.hasRemaining(); ) {
      long base = vectors.getLong();
      int size = (int) Math.clamp(vectors.getLong(), 0, left);
      if (size > 0) {
        pieces.add(new Write.Piece(base, size));
      }
      left -= size;
    }
    return pieces;
  }

  private ByteBuffer read(SystemCall call, long address, int size, long time) {
    byte[] bytes = memory.read(call.thread().space(), address, size, time).bytes();
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }
}
