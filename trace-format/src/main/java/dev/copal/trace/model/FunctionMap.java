package dev.copal.trace.model;

/** What the encoder needs to know of a program's functions to note its calls. For any thread. */
public interface FunctionMap {
  /** What a jump means for the stack. */
  enum Jump {
    /** It stays in its function. */
    INSIDE,
    /** It may be a tail call, or a step through the PLT. */
    TO_FUNCTION,
    /** No symbol says. It matters only if it changes stacks or unwinds one. */
    UNKNOWN
  }

  /** For a block that ends in a jump or a branch of any kind. */
  Jump classify(Block from, Block to);

  /** Whether every call that starts with this block is wanted, with its arguments. */
  boolean isWatched(Block entry);
}
