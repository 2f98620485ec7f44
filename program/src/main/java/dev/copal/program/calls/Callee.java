package dev.copal.program.calls;

import org.jspecify.annotations.Nullable;

/**
 * What was called.
 *
 * @param name as the caller's source spelled it; null in stripped code
 * @param pc its first instruction
 */
public record Callee(@Nullable String name, long pc) {}
