package dev.copal.program.navigation;

/** A place that was asked for is not in the trace. The message is for the user. */
public final class NoSuchPosition extends RuntimeException {
  private static final long serialVersionUID = 1;

  NoSuchPosition(String message) {
    super(message);
  }
}
