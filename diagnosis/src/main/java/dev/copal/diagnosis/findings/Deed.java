package dev.copal.diagnosis.findings;

/** What a thread does in the story of a {@link Finding}. */
public enum Deed {
  READS,
  WRITES,
  ALLOCATES,
  FREES,
  /** It frees a block with a function that does not go with the one that made it. */
  FREES_MISMATCHED,
  RESETS_ARENA,
  /** The block that it allocates is never freed, and nothing points to it in the end. */
  LOSES,
  BRANCHES,
  MAKES_ADDRESS,
  JUMPS,
  /** It gives a value to a library function or to the kernel. */
  PASSES,
  /** It is the first to read memory that nothing has written. */
  READS_UNSET,
  DECLARES,
  TAKES_ADDRESS,
  RETURNS,
  OPENS,
  CLOSES,
  USES_DESCRIPTOR,
  LOCKS,
  /** It takes a lock while it holds one that another thread takes after that lock. */
  LOCKS_OUT_OF_ORDER,
  WAITS_FOR_LOCK,
  WAITS_FOR_THREAD,
  WAITS,
  ENDS
}
