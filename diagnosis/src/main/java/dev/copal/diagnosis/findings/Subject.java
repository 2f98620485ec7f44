package dev.copal.diagnosis.findings;

import org.jspecify.annotations.Nullable;

/**
 * The object that a finding is about.
 *
 * @param name of a variable, or a descriptor's path
 * @param start its address, or the number of a descriptor or a thread
 * @param size 0 if it is not known
 * @param offset of the byte that matters
 */
public record Subject(Sort sort, @Nullable String name, long start, long size, long offset) {
  /** What an object can be. */
  public enum Sort {
    BLOCK,
    LOCAL,
    GLOBAL,
    STACK,
    MEMORY,
    DESCRIPTOR,
    THREAD
  }

  public static Subject memory(long address) {
    return new Subject(Sort.MEMORY, null, address, 0, 0);
  }
}
