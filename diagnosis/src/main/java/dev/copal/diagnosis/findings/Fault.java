package dev.copal.diagnosis.findings;

import org.jspecify.annotations.Nullable;

/** Why a process got the signal that ended it. */
public sealed interface Fault {
  /** The faults that have no particulars. */
  enum Plain implements Fault {
    /** Something else sent the signal. */
    KILLED,
    BREAKPOINT,
    TRAP,
    DIVISION_BY_ZERO,
    DIVISION_OVERFLOW,
    FORTIFY_CHECK,
    /** The allocator aborted, for a reason that the trace does not show. */
    ALLOCATOR_ABORT,
    DOUBLE_FREE,
    INVALID_FREE,
    CORRUPTED_HEAP
  }

  /** What is wrong with an address. */
  enum Trouble {
    NULL_POINTER,
    UNMAPPED,
    UNBACKED,
    READ_ONLY,
    PROTECTED
  }

  /** {@code library} is the function that the program had called, if the access is not its own. */
  record BadAccess(boolean write, long address, @Nullable String library, Trouble trouble)
      implements Fault {}

  record Misaligned(String instruction, long address) implements Fault {}

  record Unsupported(String instruction) implements Fault {}

  record Refused(String instruction) implements Fault {}

  record FloatingPoint(String instruction) implements Fault {}

  record NoCode(long pc) implements Fault {}

  record BadReturn(long target) implements Fault {}

  record BadCall(long target) implements Fault {}

  record StackOverflow(long bytes, int frames) implements Fault {}

  record SmashedCanary(@Nullable String function) implements Fault {}

  record Assertion(String condition) implements Fault {}

  record UncaughtException(String type) implements Fault {}

  record TerminateWhileUnwinding(String type) implements Fault {}

  /** {@code function} is the one that was called to abort, if any was. */
  record Abort(@Nullable String function) implements Fault {}
}
