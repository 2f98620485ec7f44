package dev.copal.symbols.dwarf;

import org.jspecify.annotations.Nullable;

/**
 * What a line table says of one of its source files.
 *
 * @param directory where the compiler ran, or empty
 * @param md5 of the text that it read, in lower-case hex. Only DWARF 5 can have one.
 */
public record CompiledFile(String path, String directory, @Nullable String md5) {}
