package dev.copal.program.io;

import static dev.copal.program.io.SystemCallFacts.argument;

import dev.copal.base.syscalls.BufferLayout;
import dev.copal.base.syscalls.GuestReader;
import dev.copal.base.syscalls.SyscallFact;
import dev.copal.base.syscalls.SyscallFact.ReadsDescriptor;
import dev.copal.base.syscalls.SyscallFact.WritesDescriptor;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.index.lookup.memory.MemoryBytes;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the buffers of the system calls that move bytes through descriptors. */
public final class Buffers {
  private static final int POINTER_ARGUMENT = 1;
  private static final int COUNT_ARGUMENT = 2;
  private static final int MOST_IOVECS = 1024;

  // Sizes and offsets are in words of a pointer's size, so they hold for x86-64 and for i386.
  private static final int IOVEC_WORDS = 2;
  private static final int MSG_IOV_AT = 2;
  private static final int MSG_IOVLEN_AT = 3;
  private static final int MSGHDR_WORDS = 7;
  private static final int MSG_LEN_AT = MSGHDR_WORDS;
  private static final int MMSGHDR_WORDS = 8;

  private final MemoryReader memory;

  public Buffers(Memory memory) {
    this(MemoryReader.of(memory));
  }

  Buffers(MemoryReader memory) {
    this.memory = memory;
  }

  /** For calls whose caller's memory is at hand. */
  public static Buffers in(GuestReader caller) {
    return new Buffers((_, address, size, _) -> Arrays.copyOf(caller.read(address, size), size));
  }

  /** The descriptor that a call writes to, or -1. */
  public static int destination(SystemCall call) {
    WritesDescriptor writes = SystemCallFacts.find(call, WritesDescriptor.class);
    return writes == null ? -1 : (int) argument(call, writes.descriptor());
  }

  /** The descriptor that a call reads from, or -1. */
  static int source(SystemCall call) {
    ReadsDescriptor reads = SystemCallFacts.find(call, ReadsDescriptor.class);
    return reads == null ? -1 : (int) argument(call, reads.descriptor());
  }

  /** The memory that a call with this result sent or filled; none if it was not memory. */
  public List<Write.Piece> of(SystemCall call, long result) {
    int word = SystemCallFacts.row(call).pointerBytes();
    long address = argument(call, POINTER_ARGUMENT);
    return switch (layoutOf(call)) {
      case ONE_BUFFER -> List.of(new Write.Piece(address, (int) result));
      case IOVECS -> gathered(call, word, address, argument(call, COUNT_ARGUMENT), result);
      case MESSAGE ->
          message(call, word, memory.before(call, address, MSGHDR_WORDS * word), result);
      case MESSAGES -> messages(call, word, address, result);
      case NO_MEMORY -> List.of();
    };
  }

  /** What some buffers held at a time. Null if the trace does not have all of it. */
  static byte @Nullable [] contents(Memory memory, int space, List<Write.Piece> pieces, long time) {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    for (Write.Piece piece : pieces) {
      if (piece.size() > 0) {
        MemoryBytes held = memory.read(space, piece.address(), piece.size(), time);
        if (!held.allKnown()) {
          return null;
        }
        all.writeBytes(held.bytes());
      }
    }
    return all.toByteArray();
  }

  /** How many bytes a call with this result moved. */
  long byteCount(SystemCall call, long result) {
    return layoutOf(call) == BufferLayout.MESSAGES
        ? of(call, result).stream().mapToLong(Write.Piece::size).sum()
        : result;
  }

  public static BufferLayout layoutOf(SystemCall call) {
    for (SyscallFact fact : SystemCallFacts.all(call)) {
      if (fact instanceof ReadsDescriptor reads) {
        return reads.layout();
      } else if (fact instanceof WritesDescriptor writes) {
        return writes.layout();
      }
    }
    return BufferLayout.NO_MEMORY;
  }

  private List<Write.Piece> messages(SystemCall call, int word, long address, long count) {
    List<Write.Piece> pieces = new ArrayList<>();
    int size = MMSGHDR_WORDS * word;
    for (long i = 0; i < count; i++) {
      // The kernel fills in each length as it returns.
      ByteBuffer header = memory.after(call, address + i * size, size);
      pieces.addAll(message(call, word, header, header.getInt(MSG_LEN_AT * word)));
    }
    return pieces;
  }

  private List<Write.Piece> message(SystemCall call, int word, ByteBuffer header, long moved) {
    return gathered(
        call, word, wordAt(header, MSG_IOV_AT, word), wordAt(header, MSG_IOVLEN_AT, word), moved);
  }

  private List<Write.Piece> gathered(
      SystemCall call, int word, long address, long count, long moved) {
    int words = Math.clamp(count, 0, MOST_IOVECS) * IOVEC_WORDS;
    ByteBuffer vectors = memory.before(call, address, words * word);
    List<Write.Piece> pieces = new ArrayList<>();
    long left = moved;
    for (int at = 0; left > 0 && at < words; at += IOVEC_WORDS) {
      int size = (int) Math.clamp(wordAt(vectors, at + 1, word), 0, left);
      if (size > 0) {
        pieces.add(new Write.Piece(wordAt(vectors, at, word), size));
      }
      left -= size;
    }
    return pieces;
  }

  private static long wordAt(ByteBuffer structure, int index, int word) {
    return word == Long.BYTES
        ? structure.getLong(index * word)
        : Integer.toUnsignedLong(structure.getInt(index * word));
  }
}
