package dev.copal.base.syscalls;

import java.util.Arrays;

/** A call at its entry stop. Its memory is for use at that stop only. */
final class Invocation {
  private static final int ARGUMENTS = 6;

  private final long[] arguments;
  private final CallerMemory memory;

  Invocation(long[] arguments, CallerMemory memory) {
    this.arguments = Arrays.copyOf(arguments, ARGUMENTS);
    this.memory = memory;
  }

  CallerMemory memory() {
    return memory;
  }

  /** A pointer, {@code long} or {@code size_t} argument. */
  long word(int index) {
    return arguments[index];
  }

  int integer(int index) {
    return (int) arguments[index];
  }

  long unsigned(int index) {
    return Integer.toUnsignedLong(integer(index));
  }

  boolean hasFlag(int index, int flag) {
    return (arguments[index] & flag) != 0;
  }

  /** This call with one argument replaced, to apply a rule to a pointer found in a structure. */
  Invocation with(int index, long value) {
    Invocation changed = new Invocation(arguments, memory);
    changed.arguments[index] = value;
    return changed;
  }
}
