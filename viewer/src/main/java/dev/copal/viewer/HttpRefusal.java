package dev.copal.viewer;

import java.util.Objects;

/** A request that is answered with an HTTP error and one line of text. */
final class HttpRefusal extends Exception {
  private static final long serialVersionUID = 1;

  private final int status;

  HttpRefusal(int status, String reason) {
    super(reason);
    this.status = status;
  }

  int status() {
    return status;
  }

  String reason() {
    return Objects.requireNonNull(getMessage());
  }
}
