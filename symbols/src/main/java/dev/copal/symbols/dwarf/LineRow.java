package dev.copal.symbols.dwarf;

/**
 * The code from {@code address} up to {@code endAddress} comes from this line. The range is empty
 * when the line begins at the address but a later row claims the instruction.
 *
 * @param line 0 for code that belongs to no line
 * @param statement whether the compiler recommends the address for a breakpoint on the line
 */
public record LineRow(long address, long endAddress, String file, int line, boolean statement) {}
