package dev.copal.debugger.gdb.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.HexFormat;

/** Reads a request from left to right. Anything unexpected is a {@link Refusal}. */
public final class Packet {
  /** In a thread id: no thread in particular. */
  public static final int ANY_THREAD = 0;

  private static final int DIGITS_OF_A_LONG = 16;

  private final String text;
  private int at;

  public Packet(String text) {
    this.text = text;
  }

  /** Passes the name: one letter, or for {@code q}, {@code Q} and {@code v} a word. */
  public String name() {
    if (!atEnd() && "qQv".indexOf(next()) >= 0) {
      while (!atEnd() && ":;,".indexOf(text.charAt(at)) < 0) {
        at++;
      }
    }
    return text.substring(0, at);
  }

  public boolean atEnd() {
    return at == text.length();
  }

  public char next() {
    if (atEnd()) {
      throw malformed();
    }
    return text.charAt(at++);
  }

  /** Passes some text if it comes next. */
  public boolean take(String expected) {
    boolean found = text.startsWith(expected, at);
    at += found ? expected.length() : 0;
    return found;
  }

  public Packet skip(String expected) {
    if (!take(expected)) {
      throw malformed();
    }
    return this;
  }

  /** The text up to a separator, which is passed, or up to the end. */
  public String field(char separator) {
    int end = text.indexOf(separator, at);
    String field = text.substring(at, end < 0 ? text.length() : end);
    at = end < 0 ? text.length() : end + 1;
    return field;
  }

  public long number() {
    String digits = digits();
    if (digits.isEmpty() || digits.length() > DIGITS_OF_A_LONG) {
      throw malformed();
    }
    return HexFormat.fromHexDigitsToLong(digits);
  }

  /** A length or an offset. */
  public long size() {
    long size = number();
    if (size < 0) {
      throw malformed();
    }
    return size;
  }

  public byte[] bytes() {
    String digits = digits();
    if (digits.length() % 2 != 0) {
      throw malformed();
    }
    return HexFormat.of().parseHex(digits);
  }

  /** The rest of the packet, as binary data with its escapes. */
  public byte[] binary() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    while (!atEnd()) {
      char next = next();
      bytes.write(next == Replies.ESCAPE ? next() ^ Replies.ESCAPED_BIT : next);
    }
    return bytes.toByteArray();
  }

  public String hexText() {
    return new String(bytes(), UTF_8);
  }

  /**
   * The thread of {@code tid}, {@code pPID.tid} or {@code pPID}, with "all" as {@link #ANY_THREAD}.
   */
  public int thread() {
    if (take("p")) {
      id();
      return take(".") ? id() : ANY_THREAD;
    }
    return id();
  }

  public Refusal malformed() {
    return new Refusal("malformed packet");
  }

  private int id() {
    long id = take("-1") ? ANY_THREAD : size();
    if (id > Integer.MAX_VALUE) {
      throw malformed();
    }
    return (int) id;
  }

  private String digits() {
    int start = at;
    while (!atEnd() && HexFormat.isHexDigit(text.charAt(at))) {
      at++;
    }
    return text.substring(start, at);
  }
}
