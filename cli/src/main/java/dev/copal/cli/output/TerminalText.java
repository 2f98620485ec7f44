package dev.copal.cli.output;

import java.util.HexFormat;

/** Makes text from guests and users safe to show on one line of a terminal. */
public final class TerminalText {
  private static final HexFormat HEX = HexFormat.of();

  private TerminalText() {}

  /** Spells out the characters that would move the cursor, reorder text or not show at all. */
  public static String escape(String text) {
    if (text.chars().allMatch(character -> character >= ' ' && character <= '~')) {
      return text;
    }
    StringBuilder escaped = new StringBuilder();
    text.codePoints().forEach(codePoint -> append(escaped, codePoint));
    return escaped.toString();
  }

  private static void append(StringBuilder out, int codePoint) {
    switch (codePoint) {
      case '\n' -> out.append("\\n");
      case '\r' -> out.append("\\r");
      case '\t' -> out.append("\\t");
      default -> {
        if (!isInvisible(codePoint)) {
          out.appendCodePoint(codePoint);
        } else if (codePoint < 0x80) {
          out.append("\\x").append(HEX.toHexDigits((byte) codePoint));
        } else {
          out.append("\\u{").append(Integer.toHexString(codePoint)).append('}');
        }
      }
    }
  }

  private static boolean isInvisible(int codePoint) {
    return switch (Character.getType(codePoint)) {
      case Character.CONTROL,
          Character.FORMAT,
          Character.SURROGATE,
          Character.LINE_SEPARATOR,
          Character.PARAGRAPH_SEPARATOR ->
          true;
      default -> false;
    };
  }
}
