package dev.copal.trace.store;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads what {@link ByteWriter} wrote. Malformed input throws, giving the offset. */
public final class ByteReader {
  private final byte[] bytes;
  private int position;

  public ByteReader(byte[] bytes) {
    this.bytes = bytes;
  }

  public boolean hasMore() {
    return position < bytes.length;
  }

  public long unsigned() {
    long value = 0;
    for (int shift = 0; shift < Long.SIZE && position < bytes.length; shift += 7) {
      byte next = bytes[position++];
      value |= (next & 0x7fL) << shift;
      if (next >= 0) {
        return value;
      }
    }
    throw malformed("an unfinished integer");
  }

  public long signed() {
    long zigzag = unsigned();
    return (zigzag >>> 1) ^ -(zigzag & 1);
  }

  public int unsignedInt() {
    long value = unsigned();
    if (value < 0 || value > Integer.MAX_VALUE) {
      throw malformed("an integer out of range");
    }
    return (int) value;
  }

  /** A number of items that follow and take at least a byte each, so it is safe to allocate. */
  public int count() {
    int count = unsignedInt();
    if (count > bytes.length - position) {
      throw malformed("a count beyond the end");
    }
    return count;
  }

  public long word() {
    if (bytes.length - position < Long.BYTES) {
      throw malformed("an unfinished word");
    }
    long value = 0;
    for (int i = 0; i < Long.BYTES; i++) {
      value |= (bytes[position++] & 0xffL) << (i * Byte.SIZE);
    }
    return value;
  }

  public boolean flag() {
    return unsigned() != 0;
  }

  public byte[] blob() {
    int length = count();
    position += length;
    return Arrays.copyOfRange(bytes, position - length, position);
  }

  public String text() {
    return new String(blob(), StandardCharsets.UTF_8);
  }

  public IllegalArgumentException malformed(String what) {
    return new IllegalArgumentException(what + " at offset " + position);
  }

  public @Nullable String textOrNull() {
    return flag() ? text() : null;
  }

  /**
   * Reads what {@link ByteWriter#isFirstMention} began. {@code first} reads a value that is new.
   */
  public <T> T mentioned(List<T> known, Supplier<T> first) {
    int number = unsignedInt();
    if (number > known.size()) {
      known.add(first.get());
    }
    return known.get(number - 1);
  }
}
