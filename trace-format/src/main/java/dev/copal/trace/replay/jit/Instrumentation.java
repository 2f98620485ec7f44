package dev.copal.trace.replay.jit;

/**
 * The code that a tool adds to one compiled recipe. It may use rax, rcx, rdx, r8, the vector
 * registers and the flags, and keeps its state in the machine's tool slots.
 */
public interface Instrumentation {
  void start(CodeBuffer code);

  /** Given the index of the step's first word. */
  void beforeStep(int position);

  /** The step is a load or a store. Its address is in rax, and must stay there. */
  void beforeAccess();

  /** The step cannot be compiled, so the code must return to Java here. */
  void stop();

  void afterSteps();

  /** Adds what is out of line. A jump to {@code exit} returns to Java. */
  void finish(long exit);
}
