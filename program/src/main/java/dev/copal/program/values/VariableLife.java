package dev.copal.program.values;

/**
 * One copy of a variable: where it is in an address space, and for how long.
 *
 * @param size in bytes; 0 if unknown
 * @param toTime after the last tick that can write it
 */
record VariableLife(int space, long address, long size, long fromTime, long toTime) {}
