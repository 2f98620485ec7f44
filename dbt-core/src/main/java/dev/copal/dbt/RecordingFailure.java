package dev.copal.dbt;

/** Recording cannot start or go on. The message is one line, fit to show to a user. */
public class RecordingFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Whose fault it is. */
  public enum Kind {
    NOT_FOUND,
    CANNOT_RUN,
    RECORDER
  }

  private final Kind kind;

  public RecordingFailure(String message) {
    this(Kind.RECORDER, message);
  }

  public RecordingFailure(Kind kind, String message) {
    super(message);
    this.kind = kind;
  }

  public Kind kind() {
    return kind;
  }
}
