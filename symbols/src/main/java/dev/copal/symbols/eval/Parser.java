package dev.copal.symbols.eval;

import dev.copal.symbols.values.DataType.Builtin;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses an expression by recursive descent, with C's precedence. */
final class Parser {
  private static final int MAX_LENGTH = 2000;
  private static final int MAX_NESTING = 100;

  /** The binary operators, those that bind most loosely first. */
  private static final List<List<String>> LEVELS =
      Stream.of("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "@", "+ -", "* / %")
          .map(level -> List.of(level.split(" ", -1)))
          .toList();

  private static final Set<String> PREFIXES = Set.of("-", "+", "!", "~", "*", "&");
  private static final Set<String> QUALIFIERS = Set.of("const", "volatile");
  private static final Set<String> TAGS = Set.of("struct", "class", "union", "enum");

  private final String text;
  private final List<Token> tokens;
  private final Predicate<String> namesType;
  private int next;
  private int nesting;

  private Parser(String text, Predicate<String> namesType) {
    this.text = text;
    this.namesType = namesType;
    tokens = Token.all(text);
  }

  /** {@code namesType} tells the cast {@code (a) - b} from the subtraction. */
  static Syntax parse(String text, Predicate<String> namesType) {
    if (text.length() > MAX_LENGTH) {
      throw new BadExpression("an expression can have at most " + MAX_LENGTH + " characters");
    }
    var parser = new Parser(text, namesType);
    Syntax whole = parser.expression();
    if (parser.peek().kind() != Token.Kind.END) {
      throw parser.error(
          parser.peek().is("=")
              ? "a recording cannot be changed; to compare, write =="
              : "expected an operator");
    }
    return whole;
  }

  private Syntax expression() {
    Syntax condition = binary(0);
    if (!accept("?")) {
      return condition;
    }
    Syntax ifTrue = expression();
    expect(":");
    return new Syntax.Conditional(condition, ifTrue, expression());
  }

  private Syntax binary(int level) {
    if (level == LEVELS.size()) {
      return unary();
    }
    Syntax left = binary(level + 1);
    while (peek().kind() == Token.Kind.OPERATOR && LEVELS.get(level).contains(peek().text())) {
      left = new Syntax.Binary(take().text(), left, binary(level + 1));
    }
    return left;
  }

  private Syntax unary() {
    if (++nesting > MAX_NESTING) {
      throw error("it nests too deeply");
    }
    Syntax parsed;
    if (peek().kind() == Token.Kind.OPERATOR && PREFIXES.contains(peek().text())) {
      parsed = new Syntax.Unary(take().text(), unary());
    } else if (peek().kind() == Token.Kind.NAME && peek().text().equals("sizeof")) {
      next++;
      Syntax.TypeName type = typeInParentheses(true);
      parsed = type != null ? new Syntax.SizeOfType(type) : new Syntax.Unary("sizeof", unary());
    } else {
      Syntax.TypeName type = typeInParentheses(false);
      parsed = type != null ? new Syntax.Cast(type, unary()) : postfix(primary());
    }
    nesting--;
    return parsed;
  }

  private Syntax postfix(Syntax start) {
    Syntax result = start;
    while (true) {
      if (accept(".") || accept("->")) {
        result = new Syntax.Field(result, identifier("expected a member's name"));
      } else if (accept("[")) {
        result = new Syntax.Index(result, expression());
        expect("]");
      } else if (accept("(")) {
        List<Syntax> arguments = new ArrayList<>();
        while (!peek().is(")") && (arguments.isEmpty() || accept(","))) {
          arguments.add(expression());
        }
        expect(")");
        result = new Syntax.Call(result, arguments);
      } else {
        return result;
      }
    }
  }

  private Syntax primary() {
    if (accept("(")) {
      Syntax inner = expression();
      expect(")");
      return inner;
    }
    Token token = peek();
    return switch (token.kind()) {
      case NUMBER -> {
        Syntax number = Literals.number(token.text());
        if (number == null) {
          throw error("a malformed number");
        }
        next++;
        yield number;
      }
      case REGISTER -> new Syntax.Register(take().text().substring(1));
      case STRING -> new Syntax.Text(take().text());
      case SINGLE_QUOTED -> quoted(take().text());
      case NAME, OPERATOR, END -> new Syntax.Name(qualifiedName(), null);
    };
  }

  /** A character, a file before {@code ::}, or a name that has odd characters. */
  private Syntax quoted(String inside) {
    if (accept("::")) {
      return new Syntax.Name(qualifiedName(), inside);
    }
    return inside.length() == 1 && inside.charAt(0) <= 0xff
        ? new Syntax.Literal(Builtin.CHAR, BigInteger.valueOf(inside.charAt(0)))
        : new Syntax.Name(inside, null);
  }

  private String qualifiedName() {
    var name = new StringBuilder(accept("::") ? "::" : "").append(identifier("expected a value"));
    while (accept("::")) {
      name.append("::").append(identifier("expected a name"));
    }
    return name.toString();
  }

  /** Takes a type in parentheses if one comes next, and otherwise nothing. */
  private Syntax.@Nullable TypeName typeInParentheses(boolean alone) {
    int start = next;
    Syntax.TypeName type = accept("(") ? typeName() : null;
    if (type != null && accept(")")) {
      Token after = peek();
      boolean certain =
          type.pointers() > 0
              || BuiltinTypes.named(type.name()) != null
              || TAGS.contains(tokens.get(start + 1).text());
      boolean operandFollows =
          after.kind() != Token.Kind.OPERATOR && after.kind() != Token.Kind.END;
      boolean mayFollow =
          after.is("(") || (after.kind() == Token.Kind.OPERATOR && PREFIXES.contains(after.text()));
      if (certain || operandFollows || ((alone || mayFollow) && namesType.test(type.name()))) {
        return type;
      }
    }
    next = start;
    return null;
  }

  private Syntax.@Nullable TypeName typeName() {
    var name = new StringBuilder();
    int open = 0;
    while (peek().kind() != Token.Kind.END
        && (open > 0
            || peek().kind() == Token.Kind.NAME
            || peek().kind() == Token.Kind.SINGLE_QUOTED
            || peek().is("::")
            || peek().is("<"))) {
      Token token = take();
      open += token.is("<") ? 1 : token.is(">") ? -1 : token.is(">>") ? -2 : 0;
      if (open > 0 && token.is(")")) {
        return null;
      } else if (open > 0 || !(QUALIFIERS.contains(token.text()) || TAGS.contains(token.text()))) {
        boolean apart =
            token.kind() == Token.Kind.NAME
                && !name.isEmpty()
                && Character.isJavaIdentifierPart(name.charAt(name.length() - 1));
        name.append(apart ? " " : "").append(token.text());
      }
    }
    int pointers = 0;
    while (peek().is("*") || QUALIFIERS.contains(peek().text())) {
      pointers += take().is("*") ? 1 : 0;
    }
    return name.isEmpty() || open != 0 ? null : new Syntax.TypeName(name.toString(), pointers);
  }

  private String identifier(String otherwise) {
    if (peek().kind() != Token.Kind.NAME && peek().kind() != Token.Kind.SINGLE_QUOTED) {
      throw error(otherwise);
    }
    return take().text();
  }

  private Token peek() {
    return tokens.get(next);
  }

  private Token take() {
    return tokens.get(next++);
  }

  private boolean accept(String operator) {
    boolean found = peek().is(operator);
    next += found ? 1 : 0;
    return found;
  }

  private void expect(String operator) {
    if (!accept(operator)) {
      throw error("expected " + operator);
    }
  }

  private BadExpression error(String problem) {
    return BadExpression.at(text, peek().offset(), problem);
  }
}
