package dev.copal.diagnosis.findings;

/** Something that a check could not look for. */
public enum Caveat {
  /** A process took memory from the kernel for a heap, but no function is named as an allocator. */
  NO_ALLOCATOR,
  /**
   * Threads ran code that has no debug information, in which an atomic variable cannot be told from
   * a plain one.
   */
  THREADS_WITHOUT_SOURCE,
  GO,
  STARTS_LATE,
  /** The first process did not exit by itself, so it was not searched for leaks. */
  NO_EXIT,
  TOO_MANY_FINDINGS,
  TOO_MANY_VARIABLES
}
