package dev.copal.cli;

import java.util.OptionalInt;

/** An expected failure, which {@link Main} prints as one line without a stack trace. */
public final class CommandFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final OptionalInt status;

  /** Exits with the command's usual status for failures. */
  public CommandFailure(String message) {
    super(message);
    this.status = OptionalInt.empty();
  }

  public CommandFailure(int status, String message) {
    super(message);
    this.status = OptionalInt.of(status);
  }

  OptionalInt status() {
    return status;
  }
}
