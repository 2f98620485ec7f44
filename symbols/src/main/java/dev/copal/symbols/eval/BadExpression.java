package dev.copal.symbols.eval;

import org.jspecify.annotations.Nullable;

/** An expression has no meaning. Its message is one line for the user. */
public final class BadExpression extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  private final @Nullable String unknownName;

  BadExpression(String message) {
    this(message, null);
  }

  BadExpression(String message, @Nullable String unknownName) {
    super(message);
    this.unknownName = unknownName;
  }

  /** A syntax error, at an offset in the text. */
  static BadExpression at(String text, int offset, String problem) {
    return new BadExpression(
        "%s at column %d: %s>>>%s"
            .formatted(problem, offset + 1, text.substring(0, offset), text.substring(offset)));
  }

  /** The variable that was not found, if that is what is wrong. */
  public @Nullable String unknownName() {
    return unknownName;
  }
}
