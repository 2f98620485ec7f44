package dev.copal.x86.ir;

/** How control leaves an instruction. */
public sealed interface Control {
  Control NEXT = new Next();

  record Next() implements Control {}

  record Jump(long target) implements Control {}

  /** {@code jcc}, with its condition's number. */
  record Branch(int condition, long target) implements Control {}

  /**
   * {@code loop}, {@code jrcxz} and their like, which test the count and have only an 8-bit
   * displacement.
   */
  record CountBranch(long target) implements Control {}

  record Call(long target) implements Control {}

  /** The target is a register as the instruction found it, or the temporary of its load. */
  record IndirectJump(Value target) implements Control {}

  record IndirectCall(Value target) implements Control {}

  record Return(Value target, int poppedBytes) implements Control {}

  /** {@code syscall}, or with {@code i386} the {@code int 0x80} of the 32-bit interface. */
  record Syscall(boolean i386) implements Control {}

  /**
   * An instruction that raises a signal. A breakpoint does so after it has run, and an undefined or
   * privileged opcode instead of running.
   */
  record Trap() implements Control {}

  /** A {@code rep} instruction. Its statements are the last part, after all of its rounds. */
  record Repeat() implements Control {}

  /** The xsave family: which bytes it touches is only known once it has run. */
  record StateTransfer(boolean saves, boolean compacted, Address area) implements Control {}

  /** Not an instruction that the decoder knows. */
  record Undecodable() implements Control {}

  /** Its effects cannot be recorded. */
  record Unsupported() implements Control {}
}
