package dev.copal.trace.model;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A trace cannot be read or written. The message is one line, fit to show to a user. */
public final class TraceException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public TraceException(String message) {
    super(message);
  }

  public TraceException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  public static TraceException damaged(Path file, String why) {
    return new TraceException(file + " is damaged: " + why);
  }

  public static TraceException unreadable(Path file, IOException cause) {
    String why =
        Files.exists(file) && !Files.isReadable(file) ? "permission denied" : cause.getMessage();
    return new TraceException("cannot read " + file + ": " + why, cause);
  }

  /** For whatever a decoder throws on bytes that make no sense. */
  public static TraceException damaged(Path file, RuntimeException cause) {
    return cause instanceof TraceException known
        ? known
        : new TraceException(file + " is damaged: " + cause.getMessage(), cause);
  }
}
