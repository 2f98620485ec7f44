package dev.copal.symbols.unwind;

/** How to find the canonical frame address: the stack pointer before the frame's call. */
public sealed interface CfaRule {
  /** A register, by its DWARF number, plus an offset. */
  record RegisterOffset(int register, long offset) implements CfaRule {}

  /** An expression, as in the PLT and in signal frames. {@code ObjectFile#callerAt} runs it. */
  record Computed() implements CfaRule {}
}
