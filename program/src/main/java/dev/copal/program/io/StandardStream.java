package dev.copal.program.io;

/** One of the two places to which the recorded command's output went. */
public enum StandardStream {
  STDOUT(1),
  STDERR(2);

  private final int descriptor;

  StandardStream(int descriptor) {
    this.descriptor = descriptor;
  }

  /** The descriptor that it had when the command started. */
  public int descriptor() {
    return descriptor;
  }
}
