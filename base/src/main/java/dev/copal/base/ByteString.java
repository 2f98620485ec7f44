package dev.copal.base;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Bytes that are usually text but need not be, such as a guest's arguments, paths and output.
 * Immutable.
 */
public final class ByteString implements Comparable<ByteString> {
  public static final ByteString EMPTY = new ByteString(new byte[0]);

  private static final int ESCAPE_LENGTH = "\\xff".length();

  private final byte[] bytes;

  private ByteString(byte[] bytes) {
    this.bytes = bytes;
  }

  public static ByteString of(byte[] bytes) {
    return new ByteString(bytes.clone());
  }

  public static ByteString of(byte[] bytes, int from, int to) {
    return new ByteString(Arrays.copyOfRange(bytes, from, to));
  }

  /** The text in UTF-8. */
  public static ByteString of(String text) {
    return new ByteString(text.getBytes(UTF_8));
  }

  public int size() {
    return bytes.length;
  }

  public boolean isEmpty() {
    return bytes.length == 0;
  }

  public byte[] toArray() {
    return bytes.clone();
  }

  /** The byte at an index, from 0 to 255. */
  public int at(int index) {
    return Byte.toUnsignedInt(bytes[index]);
  }

  public ByteString slice(int from) {
    return slice(from, bytes.length);
  }

  public ByteString slice(int from, int to) {
    return of(bytes, from, to);
  }

  /** Where a byte first comes at or after an index, or -1. */
  public int indexOf(int value, int from) {
    for (int i = from; i < bytes.length; i++) {
      if (bytes[i] == (byte) value) {
        return i;
      }
    }
    return -1;
  }

  /** Where some bytes first come at or after an index, or -1. They must not be empty. */
  public int indexOf(ByteString part, int from) {
    int at = indexOf(part.bytes[0], from);
    while (at >= 0 && !hasAt(at, part)) {
      at = indexOf(part.bytes[0], at + 1);
    }
    return at;
  }

  public boolean hasAt(int index, ByteString part) {
    return part.size() <= size() - index
        && Arrays.equals(bytes, index, index + part.size(), part.bytes, 0, part.size());
  }

  public boolean startsWith(String prefix) {
    return hasAt(0, of(prefix));
  }

  public boolean endsWith(String suffix) {
    ByteString part = of(suffix);
    return part.size() <= size() && hasAt(size() - part.size(), part);
  }

  /** Whether the bytes are exactly the UTF-8 of a text. */
  public boolean spells(String text) {
    return Arrays.equals(bytes, text.getBytes(UTF_8));
  }

  public ByteString concat(ByteString other) {
    byte[] both = Arrays.copyOf(bytes, bytes.length + other.bytes.length);
    System.arraycopy(other.bytes, 0, both, bytes.length, other.bytes.length);
    return new ByteString(both);
  }

  /** The first index at which the two differ, or -1 if they are equal. */
  public int mismatch(ByteString other) {
    return Arrays.mismatch(bytes, other.bytes);
  }

  /** The pieces that each end in a byte, without it. What follows the last one is a piece too. */
  public List<ByteString> split(int terminator) {
    List<ByteString> pieces = new ArrayList<>();
    for (int start = 0; start < size(); ) {
      int end = indexOf(terminator, start);
      end = end < 0 ? size() : end;
      pieces.add(slice(start, end));
      start = end + 1;
    }
    return pieces;
  }

  /** A character for each byte, so that a pattern's matches are offsets of bytes. */
  public Matcher match(Pattern pattern) {
    return pattern.matcher(new String(bytes, StandardCharsets.ISO_8859_1));
  }

  /** The bytes as UTF-8, with U+FFFD for what is not valid there. */
  public String decode() {
    return new String(bytes, UTF_8);
  }

  /** The bytes as UTF-8, with each one that is not valid there spelled as {@code \xff}. */
  @Override
  public String toString() {
    CharsetDecoder decoder = UTF_8.newDecoder();
    ByteBuffer input = ByteBuffer.wrap(bytes);
    CharBuffer output = CharBuffer.allocate(Math.multiplyExact(bytes.length, ESCAPE_LENGTH));
    while (decoder.decode(input, output, true).isError()) {
      output.put("\\x").put(HexFormat.of().toHexDigits(input.get()));
    }
    return output.flip().toString();
  }

  @Override
  public int compareTo(ByteString other) {
    return Arrays.compareUnsigned(bytes, other.bytes);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ByteString string && Arrays.equals(bytes, string.bytes);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(bytes);
  }
}
