package dev.copal.program.syscalls;

import dev.copal.base.ByteString;
import dev.copal.base.linux.Errno;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.memory.MemoryBytes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.StringJoiner;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A system call with its caller's memory, before it and after it. */
record RecordedCall(SystemCall call, CallerMemory memory) {
  private static final int FIRST_PIECE = 64;

  /** User addresses are below this. A wild pointer may be anything. */
  private static final long END_OF_MEMORY = 1L << 57;

  /** Reads the caller's memory as the call was entered, or once it had returned. */
  interface CallerMemory {
    MemoryBytes read(long address, int size, boolean after);
  }

  long argument(int position) {
    return call.entry().arguments()[position];
  }

  /** -1 if it never returned. */
  long result() {
    return call.exit() == null ? -1 : call.exit().result();
  }

  boolean succeeded() {
    return !Errno.isError(result());
  }

  /** Null unless the trace has all the bytes. */
  @Nullable ByteBuffer read(long address, int size, boolean after) {
    if (address <= 0 || address >= END_OF_MEMORY) {
      return null;
    } else if (size == 0) {
      return ByteBuffer.allocate(0);
    }
    MemoryBytes found = memory.read(address, size, after);
    return found.allKnown() ? ByteBuffer.wrap(found.bytes()).order(ByteOrder.LITTLE_ENDIAN) : null;
  }

  /** A C string, cut to a length. Null if the trace lacks a byte of that. */
  @Nullable ByteString string(long address, int most, boolean after) {
    if (address <= 0 || address >= END_OF_MEMORY) {
      return null;
    }
    // Bytes beyond its end can be costly to find, and most strings are short.
    for (int size = Math.min(FIRST_PIECE, most); ; size = Math.min(4 * size, most)) {
      MemoryBytes found = memory.read(address, size, after);
      ByteString known = ByteString.of(found.bytes(), 0, found.knownPrefix());
      int end = known.indexOf(0, 0);
      if (end >= 0) {
        return known.slice(0, end);
      } else if (known.size() < size) {
        return null;
      } else if (size == most) {
        return known;
      }
    }
  }

  static byte[] contents(ByteBuffer structure) {
    byte[] bytes = new byte[structure.limit()];
    structure.get(0, bytes);
    return bytes;
  }

  /** Prints a structure, or just its address if the trace lacks it. */
  String structure(long address, int size, boolean after, Function<ByteBuffer, String> printer) {
    ByteBuffer bytes = read(address, size, after);
    return bytes == null ? Literals.pointer(address) : printer.apply(bytes);
  }

  /** Prints the first elements of an array. */
  String array(
      long address, long count, int size, boolean after, Function<ByteBuffer, String> printer) {
    int shown = Math.clamp(count, 0, Literals.MOST_SHOWN);
    return structure(
        address,
        shown * size,
        after,
        bytes -> {
          StringJoiner elements = new StringJoiner(", ", "[", shown < count ? ", ...]" : "]");
          for (int i = 0; i < shown; i++) {
            elements.add(printer.apply(bytes.slice(i * size, size).order(ByteOrder.LITTLE_ENDIAN)));
          }
          return elements.toString();
        });
  }

  /** Prints the start of a buffer. */
  String bytes(long address, long length, boolean after) {
    int shown = length < 0 ? Literals.MOST_SHOWN : (int) Math.min(length, Literals.MOST_SHOWN);
    return structure(
        address,
        shown,
        after,
        bytes -> Literals.quoted(ByteString.of(contents(bytes))) + (shown == length ? "" : "..."));
  }

  /** Prints a C string, with dots after it if it is longer than a length. */
  String text(long address, int most, boolean after) {
    ByteString text = string(address, most + 1, after);
    if (text == null) {
      return Literals.pointer(address);
    }
    return text.size() > most
        ? Literals.quoted(text.slice(0, most)) + "..."
        : Literals.quoted(text);
  }

  /** Prints an array of {@code struct iovec}, whose buffers hold {@code moved} bytes in all. */
  String iovecs(long address, long count, long moved, boolean after) {
    long[] left = {moved};
    return array(
        address,
        count,
        2 * Long.BYTES,
        false,
        vector -> {
          long length = vector.getLong(Long.BYTES);
          long used = Math.clamp(length, 0, left[0]);
          left[0] -= used;
          return "{iov_base="
              + bytes(vector.getLong(0), used, after)
              + ", iov_len="
              + Long.toUnsignedString(length)
              + "}";
        });
  }
}
