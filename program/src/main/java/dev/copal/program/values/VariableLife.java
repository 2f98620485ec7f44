package dev.copal.program.values;

/**
 * One copy of a variable: where it is in an address space, and for how long.
 *
 * @param size in bytes; 0 if unknown
 * @param toTime after the last tick that can write it
 * @param signed whether it is declared as a signed integer
 */
record VariableLife(
    int space, long address, long size, long fromTime, long toTime, boolean signed) {
  VariableLife(int space, long address, long size, long fromTime, long toTime) {
    this(space, address, size, fromTime, toTime, false);
  }

  VariableLife withSign(boolean isSigned) {
    return new VariableLife(space, address, size, fromTime, toTime, isSigned);
  }

  /** Some of its bytes. */
  VariableLife part(long offset, long bytes) {
    return new VariableLife(space, address + offset, bytes, fromTime, toTime);
  }
}
