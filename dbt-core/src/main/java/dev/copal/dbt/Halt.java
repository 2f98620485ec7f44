package dev.copal.dbt;

/** Why a thread of a {@link Sandbox} has stopped running. It is between two instructions. */
public sealed interface Halt {
  /** It has run as many instructions as it was allowed, or as its log can take. */
  record Paused() implements Halt {}

  record AtBreakpoint() implements Halt {}

  /** Its next instruction makes a system call, by {@code int 0x80} if {@code i386}. */
  record AtSyscall(boolean i386) implements Halt {}

  /** Its next instruction takes an input, and has been given none. */
  record NeedsInput() implements Halt {}

  /** The kernel would now deliver this signal. */
  record Fault(int signal, int code, long address) implements Halt {}

  /** It cannot be run. {@code why} is a clause, such as "it has set the trap flag". */
  record Unsupported(String why) implements Halt {}
}
