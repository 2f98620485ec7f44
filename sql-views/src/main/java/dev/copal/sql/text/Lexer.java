package dev.copal.sql.text;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Cuts SQL into tokens whose texts, joined, are the SQL again. */
final class Lexer {
  private static final Pattern DOLLAR_TAG =
      Pattern.compile("\\$(?:[A-Za-z_\\P{ASCII}][\\w\\P{ASCII}]*+)?\\$");

  /** Some editors start a file with one, and it counts as a space. */
  private static final char BYTE_ORDER_MARK = '\uFEFF';

  private final String sql;
  private int position;

  private Lexer(String sql) {
    this.sql = sql;
  }

  static List<Token> tokens(String sql) {
    Lexer lexer = new Lexer(sql);
    List<Token> tokens = new ArrayList<>();
    while (lexer.position < sql.length()) {
      int start = lexer.position;
      Token.Kind kind = lexer.advance();
      tokens.add(new Token(kind, sql.substring(start, lexer.position)));
    }
    return tokens;
  }

  private Token.Kind advance() {
    char first = sql.charAt(position);
    if (skip("--")) {
      while (position < sql.length()
          && sql.charAt(position) != '\n'
          && sql.charAt(position) != '\r') {
        position++;
      }
      return Token.Kind.BLANK;
    } else if (skip("/*")) {
      return blockComment();
    } else if (skip("e'") || skip("E'")) {
      return quoted("'", true);
    } else if (skip("'") || skip("\"")) {
      return quoted(String.valueOf(first), false);
    } else if (first == '$') {
      var tag = DOLLAR_TAG.matcher(sql).region(position, sql.length());
      if (tag.lookingAt()) {
        int end = sql.indexOf(tag.group(), tag.end());
        position = end < 0 ? sql.length() : end + tag.group().length();
        return end < 0 ? Token.Kind.UNCLOSED : Token.Kind.OTHER;
      }
    }
    position++;
    if (isWordPart(first)) {
      while (position < sql.length() && isWordPart(sql.charAt(position))) {
        position++;
      }
      return first >= '0' && first <= '9' ? Token.Kind.NUMBER : Token.Kind.OTHER;
    } else if (first == ';') {
      return Token.Kind.SEMICOLON;
    }
    return isSpace(first) ? Token.Kind.BLANK : Token.Kind.OTHER;
  }

  private Token.Kind blockComment() {
    for (int depth = 1; depth > 0; ) {
      if (position == sql.length()) {
        return Token.Kind.UNCLOSED;
      } else if (skip("/*")) {
        depth++;
      } else if (skip("*/")) {
        depth--;
      } else {
        position++;
      }
    }
    return Token.Kind.BLANK;
  }

  private Token.Kind quoted(String quote, boolean backslashEscapes) {
    while (position < sql.length()) {
      if (skip(quote)) {
        if (!skip(quote)) {
          return Token.Kind.OTHER;
        }
      } else {
        int length = backslashEscapes && sql.charAt(position) == '\\' ? 2 : 1;
        position = Math.min(position + length, sql.length());
      }
    }
    return Token.Kind.UNCLOSED;
  }

  private boolean skip(String text) {
    boolean found = sql.startsWith(text, position);
    if (found) {
      position += text.length();
    }
    return found;
  }

  private static boolean isWordPart(char character) {
    return Character.isLetterOrDigit(character)
        || character == '_'
        || character == '$'
        || (character >= 0x80 && !isSpace(character));
  }

  private static boolean isSpace(char character) {
    return Character.isWhitespace(character)
        || Character.isSpaceChar(character)
        || character == BYTE_ORDER_MARK;
  }
}
