package dev.copal.symbols.dwarf;

import org.jspecify.annotations.Nullable;

/**
 * A function and a place in it: the instruction's own line in the innermost frame, and the line of
 * the inlined call in each frame around that.
 *
 * @param line 0 when unknown
 */
public record SourceFrame(@Nullable String function, @Nullable String file, int line) {}
