package dev.copal.symbols.dwarf.expression;

/** A value cannot be had. The message is what is printed in its place. */
public final class Unavailable extends RuntimeException {

  private static final long serialVersionUID = 1;

  private final String text;

  private Unavailable(String text) {
    super(text, null, false, false);
    this.text = text;
  }

  public String text() {
    return text;
  }

  public static Unavailable optimizedOut() {
    return new Unavailable("<optimized out>");
  }

  public static Unavailable unavailable() {
    return new Unavailable("<unavailable>");
  }

  /** A container whose parts contradict each other, be it only in the middle of a change. */
  public static Unavailable corrupt() {
    return new Unavailable("<corrupt>");
  }

  /** For any other reason, given in a few words. */
  public static Unavailable because(String reason) {
    return new Unavailable("<" + reason + ">");
  }

  /** A pointer to something that has no address, because it is only in registers. */
  static Unavailable syntheticPointer() {
    return new Unavailable("<synthetic pointer>");
  }
}
