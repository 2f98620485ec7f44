package dev.copal.trace.store;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A growing byte array. Integers are LEB128; signed ones are zigzag-coded first. */
public final class ByteWriter {
  private static final int LONGEST_INTEGER = 10;

  private byte[] bytes;
  private int size;

  public ByteWriter() {
    this(64);
  }

  public ByteWriter(int capacity) {
    bytes = new byte[capacity];
  }

  public void unsigned(long value) {
    reserve(LONGEST_INTEGER);
    while ((value & ~0x7fL) != 0) {
      bytes[size++] = (byte) (value | 0x80);
      value >>>= 7;
    }
    bytes[size++] = (byte) value;
  }

  /** Writes every {@code stride}th of the values from one index to another. */
  public void unsigned(long[] values, int from, int to, int stride) {
    for (int i = from; i < to; ) {
      reserve(LONGEST_INTEGER);
      byte[] out = bytes;
      int at = size;
      for (int last = out.length - LONGEST_INTEGER; i < to && at <= last; i += stride) {
        long value = values[i];
        while ((value & ~0x7fL) != 0) {
          out[at++] = (byte) (value | 0x80);
          value >>>= 7;
        }
        out[at++] = (byte) value;
      }
      size = at;
    }
  }

  public void signed(long value) {
    unsigned((value << 1) ^ (value >> 63));
  }

  /** All eight bytes, for a value whose bits are as good as random. */
  public void word(long value) {
    reserve(Long.BYTES);
    for (int i = 0; i < Long.BYTES; i++) {
      bytes[size + i] = (byte) (value >>> (i * Byte.SIZE));
    }
    size += Long.BYTES;
  }

  public void flag(boolean value) {
    unsigned(value ? 1 : 0);
  }

  /** Writes the length, then the bytes. */
  public void blob(byte[] value) {
    unsigned(value.length);
    raw(value);
  }

  public void raw(byte[] value) {
    reserve(value.length);
    System.arraycopy(value, 0, bytes, size, value.length);
    size += value.length;
  }

  public void text(String value) {
    blob(value.getBytes(StandardCharsets.UTF_8));
  }

  public int size() {
    return size;
  }

  public byte[] toArray() {
    return Arrays.copyOf(bytes, size);
  }

  private void reserve(int more) {
    if (bytes.length - size < more) {
      bytes = Arrays.copyOf(bytes, Math.max(Math.addExact(size, more), bytes.length * 2));
    }
  }

  public void textOrNull(@Nullable String text) {
    flag(text != null);
    if (text != null) {
      text(text);
    }
  }

  /**
   * Writes a value's number, counted from 1 by first mention. If that is now, the value must
   * follow.
   */
  public <T> boolean isFirstMention(Map<T, Integer> numbers, T value) {
    int next = numbers.size() + 1;
    Integer known = numbers.putIfAbsent(value, next);
    unsigned(known == null ? next : known);
    return known == null;
  }
}
