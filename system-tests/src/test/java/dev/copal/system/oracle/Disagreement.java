package dev.copal.system.oracle;

/** The trace says something other than what the CPU did. */
final class Disagreement extends AssertionError {
  private static final long serialVersionUID = 1;

  @SuppressWarnings("AnnotateFormatMethod") // That annotation is not on the class path.
  Disagreement(String format, Object... arguments) {
    super(String.format(format, arguments));
  }
}
