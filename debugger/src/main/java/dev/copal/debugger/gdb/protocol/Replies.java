package dev.copal.debugger.gdb.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;

/** The encodings of replies. */
public final class Replies {
  public static final String OK = "OK";
  public static final String ERROR = "E01";
  public static final String UNSUPPORTED = "";

  /** So many bytes fit in a packet after a short header, even if each takes two characters. */
  public static final int MOST_BYTES = Connection.LARGEST_PACKET / 2 - 16;

  static final char ESCAPE = '}';
  static final int ESCAPED_BIT = 0x20;

  private Replies() {}

  public static String hex(byte[] bytes) {
    return HexFormat.of().formatHex(bytes);
  }

  public static String hex(String text) {
    return hex(text.getBytes(UTF_8));
  }

  public static String binary(byte[] bytes, int from, int to) {
    StringBuilder out = new StringBuilder(to - from);
    for (int i = from; i < to; i++) {
      char next = (char) Byte.toUnsignedInt(bytes[i]);
      if (next == '#' || next == '$' || next == '*' || next == ESCAPE) {
        out.append(ESCAPE).append((char) (next ^ ESCAPED_BIT));
      } else {
        out.append(next);
      }
    }
    return out.toString();
  }

  /** Part of a {@code qXfer} object: {@code l} marks the last, {@code m} any other. */
  public static String part(byte[] object, long offset, long length) {
    int from = (int) Math.min(offset, object.length);
    int to = (int) Math.min(from + Math.min(length, MOST_BYTES), object.length);
    return (to == object.length ? "l" : "m") + binary(object, from, to);
  }

  /** Text for gdb's console. */
  public static String console(String line) {
    return "O" + hex(line + "\n");
  }

  public static String thread(int pid, int tid) {
    return "p" + Integer.toHexString(pid) + "." + Integer.toHexString(tid);
  }

  /** A guest's text without the characters that neither XML nor a terminal can show. */
  public static String printable(String text) {
    return text.replaceAll("[\\p{Cc}\\x{FFFE}\\x{FFFF}]", "?");
  }

  public static String attribute(String text) {
    return text.replace("&", "&amp;").replace("<", "&lt;").replace("\"", "&quot;");
  }
}
