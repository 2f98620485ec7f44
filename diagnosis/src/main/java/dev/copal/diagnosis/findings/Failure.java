package dev.copal.diagnosis.findings;

/** How a process ended. */
public sealed interface Failure {
  record Exited(int status) implements Failure {}

  /** The trace ends first. */
  record StillRunning() implements Failure {}

  /** The message is empty if none was printed. */
  record Panic(String language, String message) implements Failure {}

  /** A sanitizer ended it. {@code summary} is its own line, or empty. */
  record SanitizerReport(String summary) implements Failure {}

  /** Some of its threads could never have gone on. */
  record Deadlock() implements Failure {}

  /** Nothing failed: the user asked about a moment. */
  record AskedTime() implements Failure {}

  record AskedValue(String expression, String value) implements Failure {}

  record AskedOutput(String line) implements Failure {}

  record Signalled(String signal, Fault fault) implements Failure {}
}
