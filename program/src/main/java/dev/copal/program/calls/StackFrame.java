package dev.copal.program.calls;

import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.SourcePlace;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * One line of a backtrace.
 *
 * @param activation null for the line that marks a signal
 * @param inlineDepth how many inlined frames inside it share its activation
 */
public record StackFrame(SourcePlace place, @Nullable Activation activation, int inlineDepth) {
  /** Stands between a handler and what it interrupted, as gdb prints it. */
  static final SourcePlace BY_SIGNAL = SourcePlace.UNKNOWN.withFunction("<signal handler called>");

  /**
   * The time of the first instruction of its call, unless nothing called it or the trace starts
   * later.
   */
  public OptionalLong callTime() {
    return activation == null ? OptionalLong.empty() : activation.entryTime();
  }

  /**
   * A function's run, where it is now.
   *
   * @param pc where it will go on
   * @param code the instruction that it is at, or waits in
   * @param leftTime when the thread last had this activation's registers
   * @param replaced whether it made a tail call, so that its part of the stack has been reused
   * @param entryTime of its first instruction, unless nothing called it or the trace starts later
   * @param cfa the stack pointer before it was called, unless nothing did
   * @param unwound if {@code leftTime} is before the trace, the registers that unwinding gave, by
   *     DWARF number
   */
  public record Activation(
      long pc,
      long sp,
      @Nullable CodeAddress code,
      long leftTime,
      boolean replaced,
      OptionalLong entryTime,
      OptionalLong cfa,
      Map<Integer, Long> unwound) {}
}
