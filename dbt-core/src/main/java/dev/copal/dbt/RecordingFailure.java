package dev.copal.dbt;

/** Recording cannot start or go on. The message is one line, fit to show to a user. */
public class RecordingFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Whose fault it is. */
  public enum FailureKind {
    NOT_FOUND,
    CANNOT_RUN,
    RECORDER
  }

  private final FailureKind kind;

  public RecordingFailure(String message) {
    this(FailureKind.RECORDER, message);
  }

  public RecordingFailure(FailureKind kind, String message) {
    super(message);
    this.kind = kind;
  }

  public FailureKind kind() {
    return kind;
  }
}
