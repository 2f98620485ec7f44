package dev.copal.rerun;

import dev.copal.dbt.RecordingFailure;

/** Running a trace again has gone another way than the recording. The message is one line. */
public final class Departure extends RecordingFailure {
  private static final long serialVersionUID = 1;

  public Departure(String message) {
    super(message);
  }
}
