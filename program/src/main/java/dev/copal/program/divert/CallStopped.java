package dev.copal.program.divert;

/** A called function has not returned. The message is a line for the user that says why. */
public final class CallStopped extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  CallStopped(String message) {
    super(message);
  }
}
