package dev.copal.program.names;

import org.jspecify.annotations.Nullable;

/**
 * Where an instruction came from.
 *
 * @param module the ELF file's name without its directory; null for generated code
 * @param function the innermost inlined one, or {@code free@plt} in a stub
 * @param line 0 when unknown
 */
public record SourcePlace(
    @Nullable String module, @Nullable String function, @Nullable String file, int line) {
  public static final SourcePlace UNKNOWN = new SourcePlace(null, null, null, 0);
}
