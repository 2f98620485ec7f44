package dev.copal.sql.text;

import java.util.ArrayList;
import java.util.List;

/** Splits SQL into statements. */
public final class SqlScript {

  private SqlScript() {}

  /** The statements, without their semicolons, leading comments, or any that are empty. */
  public static List<String> split(String script) {
    List<String> statements = new ArrayList<>();
    StringBuilder current = new StringBuilder();
    for (Token token : Lexer.tokens(script)) {
      if (token.kind() == Token.Kind.SEMICOLON) {
        statements.add(current.toString());
        current.setLength(0);
      } else if (token.kind() != Token.Kind.BLANK || !current.isEmpty()) {
        current.append(token.text());
      }
    }
    statements.add(current.toString());
    return statements.stream().filter(each -> !each.isEmpty()).map(String::stripTrailing).toList();
  }

  /** Whether nothing but comments and spaces follows the last semicolon. */
  public static boolean isComplete(String script) {
    return Lexer.tokens(script).reversed().stream()
            .map(Token::kind)
            .filter(kind -> kind != Token.Kind.BLANK)
            .findFirst()
            .orElse(Token.Kind.SEMICOLON)
        == Token.Kind.SEMICOLON;
  }

  /** The text as an SQL string literal. */
  public static String quote(String text) {
    return "'" + text.replace("'", "''") + "'";
  }
}
