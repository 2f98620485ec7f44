package dev.copal.debugger.gdb.protocol;

/** A request that is malformed or cannot be met. The client gets an error, and may go on. */
public final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  public Refusal(String message) {
    super(message);
  }
}
