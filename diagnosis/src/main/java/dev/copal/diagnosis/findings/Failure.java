package dev.copal.diagnosis.findings;

/** How a process ended. */
public sealed interface Failure {
  record Exited(int status) implements Failure {}

  /** The trace ends first. */
  record StillRunning() implements Failure {}

  /** A Rust panic. The message is empty if none was printed. */
  record Panic(String message) implements Failure {}

  record Signalled(String signal, Fault fault) implements Failure {}
}
