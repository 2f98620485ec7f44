package dev.copal.symbols.eval;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A word of an expression, and the offset at which it starts. The text of a quoted one is without
 * quotes or escapes.
 */
record Token(Kind kind, String text, int offset) {
  enum Kind {
    NAME,
    NUMBER,
    REGISTER,
    STRING,
    SINGLE_QUOTED,
    OPERATOR,
    END
  }

  private static final Pattern NEXT =
      Pattern.compile(
          "(?<NAME>[\\p{L}_][\\p{L}\\p{N}_]*+)|(?<NUMBER>0[xX]\\w*+|\\d++(?:\\.\\d*+)?+(?:[eE][-+]?\\d++)?+\\w*+)|(?<REGISTER>\\$\\w++)"
              + "|(?<STRING>\"(?:[^\"\\\\]++|\\\\.)*+\")|(?<QUOTED>'(?:[^'\\\\]++|\\\\.)*+')|::|->|<<|>>|[<>=!]=|&&|\\|\\||[-+*/%&|^~!<>=?:.,@()\\[\\]]");

  /** After a dot, digits are a field of a Rust tuple, as in {@code pair.0.1}. */
  private static final Pattern FIELD_NUMBER = Pattern.compile("\\d+");

  /** The last one is the end. */
  static List<Token> all(String text) {
    List<Token> tokens = new ArrayList<>();
    Matcher next = NEXT.matcher(text);
    Matcher field = FIELD_NUMBER.matcher(text);
    int at = 0;
    while (at < text.length()) {
      if (Character.isWhitespace(text.charAt(at)) || Character.isSpaceChar(text.charAt(at))) {
        at++;
      } else if (!tokens.isEmpty()
          && tokens.getLast().is(".")
          && field.region(at, text.length()).lookingAt()) {
        tokens.add(new Token(Kind.NAME, field.group(), at));
        at = field.end();
      } else if (next.region(at, text.length()).lookingAt()) {
        tokens.add(of(next, text));
        at = next.end();
      } else {
        throw BadExpression.at(
            text,
            at,
            "\"'".indexOf(text.charAt(at)) >= 0 ? "an unclosed quote" : "an unexpected character");
      }
    }
    tokens.add(new Token(Kind.END, "", text.length()));
    return tokens;
  }

  private static Token of(Matcher match, String text) {
    String word = match.group();
    if (match.group("STRING") == null && match.group("QUOTED") == null) {
      Kind kind =
          Stream.of(Kind.NAME, Kind.NUMBER, Kind.REGISTER)
              .filter(each -> match.group(each.name()) != null)
              .findFirst()
              .orElse(Kind.OPERATOR);
      return new Token(kind, word, match.start());
    }
    try {
      return new Token(
          word.startsWith("'") ? Kind.SINGLE_QUOTED : Kind.STRING,
          word.substring(1, word.length() - 1).translateEscapes(),
          match.start());
    } catch (IllegalArgumentException _) {
      throw BadExpression.at(text, match.start(), "an unknown escape");
    }
  }

  boolean is(String operator) {
    return kind == Kind.OPERATOR && text.equals(operator);
  }
}
