package dev.copal.symbols.types;

import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.dwarf.expression.Unavailable;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.StringJoiner;

/** Prints the guest's strings in quotes, with every control character escaped. */
public final class StringPrinter {
  /** As in gdb: the most characters or elements that are shown, and the longest run spelled out. */
  public static final int MAX_ELEMENTS = 200;

  public static final int MAX_RUN = 10;

  private static final String CONTROLS = "\007\b\f\n\r\t\013";
  private static final String CONTROL_LETTERS = "abfnrtv";

  private StringPrinter() {}

  /** A byte above 127 is no character by itself, so it is printed only if {@code wide}. */
  public static String escape(int code, boolean wide, char quote) {
    int control = code >= 0 && code < ' ' ? CONTROLS.indexOf(code) : -1;
    if (control >= 0) {
      return "\\" + CONTROL_LETTERS.charAt(control);
    } else if (code == quote || code == '\\') {
      return "\\" + (char) code;
    } else if ((code >= ' ' && code <= '~') || (wide && isVisible(code))) {
      return Character.toString(code);
    }
    return String.format(Locale.ROOT, code >>> Byte.SIZE == 0 ? "\\%03o" : "\\x%x", code);
  }

  private static boolean isVisible(int code) {
    return switch (Character.getType(code)) {
      case Character.CONTROL,
          Character.FORMAT,
          Character.SURROGATE,
          Character.UNASSIGNED,
          Character.PRIVATE_USE,
          Character.LINE_SEPARATOR,
          Character.PARAGRAPH_SEPARATOR ->
          false;
      default -> true;
    };
  }

  /** The string that ends at the first zero byte. */
  public static String terminated(Location start) {
    byte[] bytes = new byte[MAX_ELEMENTS + 1];
    for (int length = 0; length < bytes.length; length++) {
      try {
        bytes[length] = (byte) start.plus(length).unsigned(1);
      } catch (Unavailable e) {
        return (length == 0 ? "" : quote(bytes, length, false)) + e.text();
      }
      if (bytes[length] == 0) {
        return quote(bytes, length, false);
      }
    }
    return quote(bytes, MAX_ELEMENTS, true);
  }

  /** Reads at most {@code limit} of the bytes. */
  public static String counted(Location start, long length, int limit) {
    byte[] bytes = new byte[Math.clamp(length, 0, limit)];
    BigInteger bits = bytes.length == 0 ? BigInteger.ZERO : start.bits(0, bytes.length * Byte.SIZE);
    byte[] bigEndian = bits.toByteArray();
    for (int i = 0; i < Math.min(bytes.length, bigEndian.length); i++) {
      bytes[i] = bigEndian[bigEndian.length - 1 - i];
    }
    return quote(bytes, bytes.length, bytes.length != length);
  }

  /** Likewise for UTF-16 or UTF-32. */
  public static String wide(Location start, long length, int unitSize) {
    var text = new StringBuilder("L\"");
    for (int i = 0; i < Math.min(length, MAX_ELEMENTS); i++) {
      int code = (int) start.plus((long) i * unitSize).unsigned(unitSize);
      if (unitSize == Character.BYTES && Character.isHighSurrogate((char) code) && i + 1 < length) {
        char low = (char) start.plus((i + 1L) * unitSize).unsigned(unitSize);
        if (Character.isLowSurrogate(low)) {
          code = Character.toCodePoint((char) code, low);
          i++;
        }
      }
      text.append(escape(code, true, '"'));
    }
    return text + (length > MAX_ELEMENTS ? "\"..." : "\"");
  }

  /** Gives {@code "ab", '\000' <repeats 20 times>}. */
  private static String quote(byte[] bytes, int length, boolean cut) {
    var segments = new StringJoiner(", ").setEmptyValue("\"\"");
    var plain = new StringBuilder();
    int position = 0;
    for (int shown = 0; position < length && shown < MAX_ELEMENTS; ) {
      int run = 1;
      while (position + run < length && bytes[position + run] == bytes[position]) {
        run++;
      }
      if (run > MAX_RUN) {
        flush(plain, segments);
        segments.add(
            "'" + escape(bytes[position] & 0xff, false, '\'') + "' <repeats " + run + " times>");
        position += run;
        shown += run;
      } else {
        position += appendCharacter(bytes, position, length, plain);
        shown++;
      }
    }
    flush(plain, segments);
    return segments + (cut || position < length ? "..." : "");
  }

  /** Appends one UTF-8 character, or else one escaped byte, and returns how many bytes it used. */
  private static int appendCharacter(byte[] bytes, int position, int length, StringBuilder out) {
    int size = Math.min(Integer.numberOfLeadingZeros(~bytes[position] << 24), length - position);
    if (size > 1) {
      String decoded = new String(bytes, position, size, StandardCharsets.UTF_8);
      if (decoded.indexOf('\uFFFD') < 0
          && isVisible(decoded.codePointAt(0))
          && decoded.codePointCount(0, decoded.length()) == 1) {
        out.append(decoded);
        return size;
      }
    }
    out.append(escape(bytes[position] & 0xff, false, '"'));
    return 1;
  }

  private static void flush(StringBuilder plain, StringJoiner segments) {
    if (!plain.isEmpty()) {
      segments.add("\"" + plain + "\"");
      plain.setLength(0);
    }
  }
}
